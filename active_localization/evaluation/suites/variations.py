"""What the user changes in the suites: settings for every row, and rows of their own."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from active_localization.configuration.loading import PATH_SETTINGS, configure
from active_localization.configuration.presets import PRESETS
from active_localization.evaluation.case import Case
from active_localization.evaluation.closed_loop import ClosedLoop
from active_localization.evaluation.runs.fingerprint import file_fingerprint, plugin_fingerprints
from active_localization.evaluation.runs.store import ROW, SET
from audition_core.drive import DriveSettings
from audition_core.errors import InputError
from audition_core.files import user_path
from audition_core.settings import require_known
from binaural_frontend.settings import FrontendSettings, InputSettings
from localizer.settings import LocalizerSettings
from mce_planner.settings import PlannerSettings
from sim_bridge.acoustics.sounds import BUILT_IN_SOUNDS
from sim_bridge.settings import SceneSettings

OFFLINE_SETTINGS = {*FrontendSettings.declarations(), *LocalizerSettings.declarations()}
OFFLINE_SETTINGS -= InputSettings.declarations().keys()
LOOP_SETTINGS = OFFLINE_SETTINGS.union(
    *(kind.declarations() for kind in (SceneSettings, DriveSettings, PlannerSettings))
)
_ROW_NAME = re.compile(r"[^\W_][\w .,:+=()/-]*")  # Plain text in Markdown, CSV and a legend.
_WIRING = ("swap_ears", "audio_delay_s")  # A real head's, which is not simulated.


@dataclass(frozen=True)
class Variations:
    """Checked `settings` for every row, and the extra `rows` by name, each with its own."""

    settings: Mapping[str, Any]
    rows: Mapping[str, Mapping[str, Any]]

    @classmethod
    def of(
        cls, common: Mapping[str, object], rows: Sequence[tuple[str, Mapping[str, object]]]
    ) -> "Variations":
        """A row's settings go over its `preset`, and that over the `common` ones."""
        settings = _checked(common, SET)
        checked: dict[str, dict[str, Any]] = {}
        for name, given in rows:
            if not (given and _ROW_NAME.fullmatch(name)) or re.search(r"\S=\S", name):
                raise InputError(
                    f"--row needs a name of letters, digits and spaces, and then settings, as in "
                    f"`--row Mine strategy=my_planner:Greedy`; not {name!r}{' alone' * (not given)}"
                )
            if name.strip() in checked or name.strip().lower().endswith("to a goal"):
                raise InputError(
                    f"--row {name}: each needs its own name, not ending in `to a goal`"
                )
            own = dict(given)
            require_known(preset := str(own.pop("preset", "default")), PRESETS, "preset")
            of_robot = {k: v for k, v in PRESETS[preset].items() if k in LOOP_SETTINGS}
            checked[name.strip()] = _checked({**common, **of_robot, **own}, ROW + name)
        return cls(settings, checked)

    def extra_cases(self, cases: Sequence[Case], like: Mapping[str, str]) -> list[Case]:
        """Each extra row in the scenes of the rows `like`, whose values end the new rows' names."""
        names = {name + ending for name in self.rows for ending in like.values()}
        if taken := names.intersection(case.row for case in cases):
            raise InputError(f"--row {min(taken)}: the suite already has a row of this name")
        return [
            replace(
                case,
                row=name + like[case.row],
                arguments={**case.arguments, "values": {**case.arguments["values"], **values}},
            )
            for case in cases
            if case.row in like
            for name, values in self.rows.items()
        ]

    def conditions(self) -> dict[str, str]:
        """Each flag's settings in words, with fingerprints of the files and code that they name."""
        rows = {ROW + name: _in_words(values) for name, values in self.rows.items()}
        return {SET: _in_words(self.settings)} | rows


def _checked(given: Mapping[str, object], flag: str) -> dict[str, Any]:
    try:
        values = configure("default", None, given)
        values = {k: v for k, v in values.items() if k in given or k not in _WIRING}
        for name in _files(values):  # Workers have another working directory.
            values[name] = str(user_path(values[name]).resolve())
        if values:
            ClosedLoop(values)  # Opens every file, and constructs the plug-ins.
    except InputError as error:
        raise InputError(f"{flag}: {error}") from error
    return values


def _files(values: Mapping[str, Any]) -> Iterable[str]:
    named = (name for name in PATH_SETTINGS if values.get(name, "") not in ("", *BUILT_IN_SOUNDS))
    return [name for name in named if user_path(values[name]).exists()]


def _in_words(values: Mapping[str, Any]) -> str:
    words = {name: str(value) for name, value in values.items()}
    for name in _files(values):
        words[name] = f"{Path(values[name]).name} ({file_fingerprint(Path(values[name]))})"
    for name, code in plugin_fingerprints(values).items():
        words[name] += f" ({code})"
    return ", ".join(f"{name}={words[name]}" for name in sorted(words))
