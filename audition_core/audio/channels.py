"""A list of channels, as a user types it."""

import re

from audition_core.errors import InputError


def channel_list(text: str) -> tuple[int, ...]:
    """From `1,2,3,4` or `1-4`, counted from 0. Empty for all."""
    channels: list[int] = []
    for part in filter(None, re.split(r"[\s,;]+", text)):
        match = re.fullmatch(r"(\d{1,3})(?:-(\d{1,3}))?", part)
        if not (match and (span := range(int(match[1]), int(match[2] or match[1]) + 1))):
            raise InputError(f"channels must be like 0,1 or 1-4, not {text!r}")
        channels += span
    if len(set(channels)) < len(channels):
        raise InputError(f"the channels {text} name one twice")
    return tuple(channels)
