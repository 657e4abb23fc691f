"""Gathers settings from a preset, a YAML file and single assignments, and checks them."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from active_localization.configuration.nodes import ALL_SETTINGS
from active_localization.configuration.presets import PRESETS
from active_localization.configuration.profiles import PROFILES
from audition_core.errors import InputError
from audition_core.files import user_path
from audition_core.files.yaml import read_yaml
from audition_core.heads.files import head_settings
from audition_core.heads.mount import MountSettings
from audition_core.microphones.files import is_array_calibration
from audition_core.microphones.settings import MicrophoneSettings
from audition_core.settings import Declaration, require_known
from localizer.estimator import estimator_class
from mce_planner.settings import PlannerSettings
from mce_planner.strategies.strategy import strategy_class

DECLARATIONS: dict[str, Declaration] = {
    name: declaration for kind in ALL_SETTINGS for name, declaration in kind.declarations().items()
}
# All that a head file may set. Heads are shared, and must not name code or loosen the guard.
_OF_A_HEAD = {*MountSettings.declarations(), "audio_delay_s", "swap_ears"}
SETS = ("preset", "profile", "config")
PATH_SETTINGS = (
    "head",
    "mics",
    "true_head",
    "true_map",
    "model",
    "target_clip",
    "sounds",
    "tv_sounds",
    "wav",
    "out",
    "site",
    "songs",
    "river",
    "wind",
    "chorus",
)


def configure(
    preset: str, file: Path | None, given: Mapping[str, object], profile: str | None = None
) -> dict[str, Any]:
    """The values that differ from the defaults: `given` over the file's over the named sets."""
    require_known(preset, PRESETS, "preset")
    if profile:
        require_known(profile, PROFILES, "profile")
    values = (
        PRESETS[preset]
        | PROFILES.get(profile or "", {})
        | (_read(file) if file else {})
        | dict(_checked(given))
    )
    head, mics = (str(values.get(name, "")) for name in ("head", "mics"))
    if is_array_calibration(user_path(head)):
        values["mics"] = mics = mics or head
    elif head and mics:
        raise InputError("give either a head or mics; an array's calibration is from `calibrate`")
    array = MicrophoneSettings(mics).microphones()
    values = _stored_with(head or mics) | values
    for kind in ALL_SETTINGS:
        kind.pick(values)
    _check_methods(PlannerSettings.pick(values), bool(head), bool(array))
    return values


def configure_flat(given: Mapping[str, object]) -> dict[str, Any]:
    """As ROS gives them: `preset`, `profile` and the file `config` stand among the settings."""
    settings = dict(given)
    preset, profile, file = (str(settings.pop(name, "")) for name in SETS)
    return configure(preset or "default", user_path(file) if file else None, settings, profile)


def _stored_with(head: str) -> dict[str, object]:
    stored = head_settings(head)
    if others := sorted(stored.keys() - _OF_A_HEAD):
        raise InputError(f"{head}: a head file may not set {', '.join(others)}")
    return dict(_checked(stored))


def _check_methods(settings: PlannerSettings, own_head: bool, array: bool) -> None:
    """Plug-ins are imported now, so that a fault shows before anything starts."""
    if ":" in settings.estimator:
        estimator_class(settings.estimator)
    elif settings.estimator == "evidence":
        if settings.model:
            raise InputError("a model is for the paper's estimator; add the preset paper")
    elif array:
        raise InputError(
            "the paper's estimator is binaural; in place of mics, give two channels and their head"
        )
    elif own_head and not settings.model:
        raise InputError(
            "the paper's estimator needs a model of that head too; make one with `train`"
        )
    if ":" in settings.strategy:
        strategy_class(settings.strategy)


def _checked(values: Mapping[Any, object]) -> Iterator[tuple[str, object]]:
    for key, value in values.items():
        name = str(key).strip().lower()
        require_known(name, DECLARATIONS, "setting")
        declaration = DECLARATIONS[name]
        yield name, declaration.checked(name, _parsed(value, declaration))


def _parsed(value: object, declaration: Declaration) -> object:
    """Text from a command line, or that YAML took for text, such as 1e-5."""
    if not isinstance(value, str):
        return "" if value is None and declaration.default == "" else value
    if isinstance(declaration.default, str):
        if value.strip().lower() in declaration.choices:
            return value.strip().lower()
        return value.strip() if declaration.choices else value
    if isinstance(declaration.default, bool):
        return {"true": True, "false": False}.get(value.strip().lower(), value)
    try:
        return float(value)
    except ValueError:
        return value


def _read(path: Path) -> dict[str, object]:
    """A flat mapping, or a ROS parameter file for `/**`. Paths are relative to the file."""
    try:
        content = read_yaml(path) or {}
        if isinstance(content, dict) and list(content) == ["/**"]:
            content = isinstance(content["/**"], dict) and content["/**"].get("ros__parameters")
        if not isinstance(content, dict):
            raise InputError("must hold lines of `name: value`")
        values = dict(_checked(content))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    for name in PATH_SETTINGS:
        beside = path.parent / user_path(str(values.get(name, "")))
        if values.get(name) and (name == "out" or beside.exists()):
            values[name] = str(beside)
    return values
