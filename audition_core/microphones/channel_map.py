"""Which channel of a recording or a device each microphone is on."""

from collections.abc import Sequence

import numpy as np

from audition_core.errors import InputError
from audition_core.microphones import Microphones
from audition_core.microphones.built_in import DEVICE_CHANNELS


def channel_map(microphones: Microphones, wanted: Sequence[int], present: int | None) -> list[int]:
    """Counted from 0, of the `present` ones if those are known. `wanted` is the user's list."""
    count, labels = len(microphones), microphones.channels
    if wanted and len(wanted) != count:
        raise InputError(f"{len(wanted)} channels are listed for {count} microphones")
    if present == 1:
        raise InputError("is mono, and a direction needs a multichannel array")
    if wanted:
        channels = _in_the_order_of(labels, list(wanted))
    elif microphones.from_zero:  # A recording may hold the device's microphones alone.
        channels = list(range(count) if present == count else labels)
        if present and count < present != (whole := DEVICE_CHANNELS.get(labels, present)):
            hint = "check the array's name, or list the channels to use"
            raise InputError(f"has {present} channels, but this array records {whole}; {hint}")
    elif labels:
        channels = _from_zero(labels, present)
    elif present in (None, count):
        channels = list(range(count))
    else:
        hint = "; list the channels to use" if present and present > count else ""
        raise InputError(f"has {present} channels, but there are {count} microphones{hint}")
    if present and present < count:
        raise InputError(f"has {present} channels, but there are {count} microphones")
    if present and max(channels) >= present:
        raise InputError(f"has no channel {max(channels)}; its {present} are counted from 0")
    return channels


def _from_zero(labels: Sequence[int], present: int | None) -> list[int]:
    """A table may count from 1, as recorders do. Only a 0, or the last channel, shows which."""
    lowered = [label - 1 for label in labels]
    if min(labels) == 0:
        return list(labels)
    if present and max(labels) > present:
        raise InputError(f"has {present} channels, but the microphones' table has {max(labels)}")
    if max(labels) == present:
        return lowered
    raise InputError(
        "the microphones' channel column may count from 0 or from 1; list the channels as "
        f"{_listed(labels)} if it is from 0, or as {_listed(lowered)} if from 1"
    )


def _in_the_order_of(labels: Sequence[int], wanted: list[int]) -> list[int]:
    """The list says which channels are used, and the table which microphone comes first."""
    if list(labels) == sorted(labels) or (np.argsort(labels) == np.argsort(wanted)).all():
        return wanted
    if wanted != sorted(wanted):
        raise InputError(
            "the listed channels and the microphones' channel column give different orders; "
            f"list them as {_listed(wanted)}"
        )
    return [wanted[sorted(labels).index(label)] for label in labels]


def _listed(channels: Sequence[int]) -> str:
    return ",".join(map(str, sorted(channels)))
