"""Keeps the live benchmark away from any real robot, even one on this very computer."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

_DOMAINS = (62, 101)
# Any of these could name another host, or overrule the discovery range.
_REACHING_OUT = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_SUPER_CLIENT",
    "ROS_LOCALHOST_ONLY",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_ENVIRONMENT_FILE",
    "CYCLONEDDS_URI",
)


@contextmanager
def isolated() -> Iterator[str]:
    """Put this process and its children on loopback, in a domain other than the user's.

    Gives a namespace that no robot has, for one that is in that domain all the same.
    """
    before = dict(os.environ)
    usual = before.get("ROS_DOMAIN_ID", "").strip().lstrip("0")
    for name in _REACHING_OUT:
        os.environ.pop(name, None)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["ROS_DOMAIN_ID"] = next(name for name in map(str, _DOMAINS) if name != usual)
    try:
        yield f"bench_{secrets.token_hex(4)}"
    finally:
        os.environ.clear()
        os.environ.update(before)
