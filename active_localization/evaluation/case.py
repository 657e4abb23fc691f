"""One run of an evaluation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Any

from audition_core.errors import InputError

Metrics = dict[str, Any]
Values = Mapping[str, Any]  # Settings by name.
UNCHANGED: Values = MappingProxyType({})
T60S_S = (0.0, 0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Case:
    """`trial(**arguments)` gives the metrics of run `seed`, for a row and column of a table."""

    table: str
    row: str
    column: str
    seed: int
    trial: Callable[..., Metrics]
    arguments: Mapping[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> tuple[str, str, str, int]:
        """What identifies the run in a store."""
        return self.table, self.row, self.column, self.seed


@dataclass(frozen=True)
class Data:
    """The folder of public recordings, laid out as docs/evaluation.md describes."""

    root: Path | None
    used: dict[str, Path] = field(default_factory=dict, compare=False)  # What `path` has given.

    def path(self, name: str) -> str:
        """A file or folder in it, which must exist."""
        if not self.root:
            raise InputError(
                "give --data DIR or set ACTIVE_LOCALIZATION_DATA, or use --suite quick, which "
                "needs no data; see docs/evaluation.md"
            )
        if not (self.root / name).exists():
            raise InputError(f"{self.root}: has no {name}; docs/evaluation.md lists what is needed")
        self.used[name] = (self.root / name).resolve()
        return str(self.used[name])

    def head(self, name: str) -> str:
        """The file of one of `HEADS`."""
        return self.path(f"heads/{HEADS[name]}")


HEADS = {
    "CIPIC KEMAR": "cipic/subject_021.mat",
    "CIPIC KEMAR, small pinnae": "cipic/subject_165.mat",
    "KU100": "FHK_HRIR_L2354.sofa",
    "LISTEN 1002": "LISTEN_1002_IRC_1002_C_HRIR.sofa",
}


def room_name(t60_s: float) -> str:
    """The column of a reverberation time."""
    return f"{1000 * t60_s:.0f} ms"
