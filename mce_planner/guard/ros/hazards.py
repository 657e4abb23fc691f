"""Bumper and cliff reports. Their message packages come with each base, so they go by name."""

from collections.abc import Callable
from typing import Any

# irobot_create_msgs/HazardDetection; the backup limit and proximity are not hazards here.
_CREATE_HAZARDS = {1: "a bump", 2: "a cliff", 3: "a stalled wheel", 4: "a dropped wheel"}


def _create(message: Any) -> str | None:
    return next(
        (_CREATE_HAZARDS[h.type] for h in message.detections if h.type in _CREATE_HAZARDS), None
    )


def _turtlebot3(message: Any) -> str | None:
    """Its `cliff` is a raw infrared reading with no set threshold."""
    return "a bump" if message.bumper else None


def _plain(message: Any) -> str | None:
    return "a hazard" if message.data else None


# On Jazzy a TurtleBot 4's base is in a namespace of its own, and only some topics are passed on.
CLIFF_TOPICS = ("hazard_detection", "_do_not_use/hazard_detection")
CLIFFS_UNHEARD = (
    "the base publishes no hazard_detection, so cliffs and bumps go unheard; "
    "on a TurtleBot 4, enable it in turtlebot4_bringup's republisher.yaml"
)

# By topic: the message type, and what a message reports.
HAZARD_TOPICS: dict[str, tuple[str, Callable[[Any], str | None]]] = {
    **dict.fromkeys(CLIFF_TOPICS, ("irobot_create_msgs.msg:HazardDetectionVector", _create)),
    "sensor_state": ("turtlebot3_msgs.msg:SensorState", _turtlebot3),
    "hazard": ("std_msgs.msg:Bool", _plain),
}
