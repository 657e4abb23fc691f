"""Settings declared once: ROS parameters, YAML checks and the reference page derive from these."""

import array
import dataclasses
import difflib
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from audition_core.errors import InputError

T = TypeVar("T", bool, int, float, str)
S = TypeVar("S", bound="Settings")
_CLASS_NAME = re.compile(r"{0}:{0}".format(r"[^\W\d]\w*(\.[^\W\d]\w*)*"))


@dataclasses.dataclass(frozen=True)
class Declaration:
    """What is known about a setting besides its name."""

    default: bool | int | float | str
    help: str
    unit: str
    limits: tuple[float, float] | None
    choices: tuple[str, ...]
    live: bool
    takes_class: bool = False

    def checked(self, name: str, value: object) -> bool | int | float | str:
        """Return `value` in the setting's type; a whole number serves as a float and back."""
        if isinstance(self.default, bool):
            if not isinstance(value, bool):
                raise InputError(f"{name} must be true or false, not {value!r}")
            return value
        if isinstance(self.default, str):
            if not isinstance(value := _listed(value), str):
                raise InputError(f"{name} must be text in quotes, not {value!r}")
            names_class = self.takes_class and _CLASS_NAME.fullmatch(value)
            if self.choices and value not in self.choices and not names_class:
                raise InputError(f"{name} must be one of {self.allowed}, not {value!r}")
            return value
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise InputError(f"{name} must be a number, not {value!r}")
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"{name} must be finite, not {value!r}")
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            raise InputError(
                f"{name} must be {self.allowed} {self.unit}".strip() + f", not {value}"
            )
        if isinstance(self.default, int) and value != int(value):
            raise InputError(f"{name} must be a whole number, not {value!r}")
        return type(self.default)(value)

    @property
    def allowed(self) -> str:
        """The range or the choices, in words."""
        if self.limits:
            return f"{self.limits[0]:.10g} to {self.limits[1]:.10g}"
        return ", ".join(self.choices) + ", or module:Class" * self.takes_class


def _listed(value: object) -> object:
    """A list of numbers as the text 1,2, and a list of those as 1,2;3,4. All else is left."""
    if not isinstance(value, list | array.array):
        return value
    if all(type(each) in (int, float) for each in value):
        return ",".join(map(str, value))
    rows = [_listed(each) if isinstance(each, list) else None for each in value]
    return ";".join(map(str, rows)) if all(isinstance(each, str) for each in rows) else value


def setting(
    default: T,
    help: str,
    unit: str = "",
    limits: tuple[float, float] | None = None,
    *,
    choices: tuple[str, ...] = (),
    live: bool = False,
) -> T:
    """Declare a field of a `Settings` class. A `live` one may change while its node runs."""
    declaration = Declaration(default, help, unit, limits, choices, live)
    return dataclasses.field(default=default, metadata={"declaration": declaration})


def class_setting(default: str, help: str, built_in: Iterable[str]) -> str:
    """Declare a field that names a built-in class, or any other as `module:Class`.

    It imports code, so it is never live: nobody on the network can set it.
    """
    declaration = Declaration(default, help, "", None, tuple(built_in), False, takes_class=True)
    return dataclasses.field(default=default, metadata={"declaration": declaration})


@dataclasses.dataclass(frozen=True)
class Settings:
    """Base of all settings classes. An instance always holds valid values."""

    def __post_init__(self) -> None:
        for name, declaration in self.declarations().items():
            object.__setattr__(self, name, declaration.checked(name, getattr(self, name)))

    @classmethod
    def declarations(cls) -> dict[str, Declaration]:
        """The settings of this class by name."""
        return {field.name: field.metadata["declaration"] for field in dataclasses.fields(cls)}

    @classmethod
    def pick(cls: type[S], values: Mapping[str, Any]) -> S:
        """Build from those of `values` that this class declares."""
        return cls(**{name: values[name] for name in cls.declarations() if name in values})


def require_known(name: object, known: Iterable[str], kind: str) -> None:
    """Refuse a name that is not in `known`, and suggest the nearest."""
    names = list(known)
    if name not in names:
        near = difflib.get_close_matches(str(name).lower(), names, n=1)
        hint = f"did you mean {near[0]!r}?" if near else f"there are: {', '.join(names)}"
        raise InputError(f"unknown {kind} {name!r}; {hint}")
