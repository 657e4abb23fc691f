"""What the guard tells the planner, and its table on `guard/state`."""

from dataclasses import astuple, dataclass
from enum import IntEnum

import numpy as np

from audition_core.codec import MalformedMessageError
from audition_core.typing import Array

_REASON_BYTES = 400
STATE_ROW = np.dtype(
    [
        ("order", "u4"),
        ("kind", "u1"),
        ("live", "u1"),
        ("stopped", "u1"),
        ("commanding", "u1"),
        ("stamped", "u1"),
        ("reason", "u1", (_REASON_BYTES,)),
    ]
)


class Kind(IntEnum):
    """What an order asks for."""

    SEARCH = 0
    GOAL = 1
    APPROACH = 2
    LOCATE = 3
    FACE = 4
    FOLLOW = 5


TASKS = {kind.name.lower(): kind for kind in Kind if kind >= Kind.APPROACH}
"""By the names of their services."""


@dataclass(frozen=True)
class GuardState:
    """`order` counts the orders, refused ones too, and `kind` and `live` are the newest one's."""

    order: int = 0
    kind: Kind = Kind.SEARCH
    live: bool = False
    stopped: bool = False  # By the user.
    commanding: bool = False  # The base is moving on the guard's command, or just has been.
    stamped: bool = True  # `cmd_vel` is a TwistStamped.
    reason: str = "the guard is not running"  # Why the base may not move; empty if it may.

    def table(self) -> Array:
        """One `STATE_ROW`."""
        text = self.reason.encode()[:_REASON_BYTES].ljust(_REASON_BYTES, b"\0")
        return np.array([(*astuple(self)[:-1], np.frombuffer(text, np.uint8))], STATE_ROW)

    @classmethod
    def of(cls, rows: Array) -> "GuardState":
        """The inverse of `table`."""
        if len(rows) != 1 or rows["kind"][0] > max(Kind):
            raise MalformedMessageError("the guard's state is one row, with a known kind of order")
        order, kind, live, stopped, commanding, stamped, text = rows[0].item()
        reason = text.tobytes().rstrip(b"\0").decode(errors="replace")
        return cls(
            order, Kind(kind), bool(live), bool(stopped), bool(commanding), bool(stamped), reason
        )
