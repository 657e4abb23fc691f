"""Audio inputs: which there are, which one a name means, and their samples."""

import re
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from audition_core.audio import portaudio
from audition_core.audio.usb_ports import usb_cards
from audition_core.errors import DeviceError
from audition_core.typing import Array

POLL_S = 0.005
_SILENT_FOR_S = 1.0  # An unplugged device often just stops, with no error.
_CARD = re.compile(r"\s*\(?hw:(\d+)(,\d+)*\)?", re.IGNORECASE)
BY_PORT = "name each by its USB port, as `active-localization devices` lists them"


class TwinError(DeviceError):
    """A name cannot tell identical devices apart. With one unplugged, it could mean the other."""


@dataclass(frozen=True)
class Device:
    """An input. Its index and its card's number change when others are plugged in.

    A USB card has a `port`, which does not, and `twins`: the ports of others of its model.
    """

    index: int
    name: str
    channels: int
    rate_hz: int
    default: bool
    port: str = ""
    twins: tuple[str, ...] = ()


def list_inputs() -> list[Device]:
    """The inputs that are there now. A card that is in use is not among them."""
    (infos, default), cards = portaudio.query_devices(), usb_cards()
    devices = []
    for index, info in enumerate(infos):
        if count := info["max_input_channels"]:
            own = cards.get(int(card[1])) if (card := _CARD.search(info["name"])) else None
            twins = sorted(
                c.port for c in cards.values() if own and c.model == own.model and c != own
            )
            facts = info["name"], count, round(info["default_samplerate"]), index == default
            devices.append(Device(index, *facts, own.port if own else "", tuple(twins)))
    return devices


def unnumbered(name: str) -> str:
    """An input's name without ALSA's number for its card."""
    return _CARD.sub("", name).strip()


def choose(devices: Sequence[Device], name: str) -> Device:
    """The device at the port `name`, or called so, or else the only one with it in its name.

    With no name it is the default. One of several identical devices is found by its port alone.
    """
    wanted = name.casefold()
    if at_port := [device for device in devices if name and device.port.casefold() == wanted]:
        return at_port[0]
    exact = [d for d in devices if (d.name.casefold() == wanted if name else d.default)]
    matches = exact or [d for d in devices if name and wanted in d.name.casefold()]
    if not matches and unnumbered(name) not in ("", name):
        return choose(devices, unnumbered(name))  # ALSA may number the card anew after a replug.
    if len({unnumbered(device.name) for device in matches}) == 1:
        _require_unique(matches[0], devices)
    if len(matches) != 1:
        names = ", ".join(repr(d.name) + f" at {d.port}" * bool(d.port) for d in matches or devices)
        problem = "several inputs match" if matches else "no input matches"
        raise DeviceError(f"{problem} {name or 'the default'!r}; there are: {names or 'none'}")
    return matches[0]


def _require_unique(device: Device, devices: Sequence[Device]) -> None:
    model = unnumbered(device.name)
    cards = {c[1] for d in devices if unnumbered(d.name) == model and (c := _CARD.search(d.name))}
    if device.twins or len(cards) > 1:
        ports = f": {', '.join(sorted([device.port, *device.twins]))}" * bool(device.twins)
        raise TwinError(f"several inputs are a {model!r}, and could be swapped; {BY_PORT}{ports}")


def record(
    device: Device, channels: int, rate_hz: int, stop: threading.Event
) -> Iterator[tuple[Array, bool]]:
    """Blocks (samples, channels) as they arrive, each with whether samples were lost before it."""
    if channels > device.channels:
        raise DeviceError(
            f"{device.name!r} has {device.channels} channels, and {channels} are needed"
        )
    reopened = False
    while not stop.is_set():
        with portaudio.input_stream(device.name, channels, rate_hz) as stream:
            heard_s = time.monotonic()
            # Polled, because a blocking read on a vanished device may never return.
            while not (stop.wait(POLL_S) or portaudio.restarting.is_set()):
                if available := stream.read_available:
                    heard_s = time.monotonic()
                    samples, overflowed = stream.read(available)
                    yield samples, overflowed or reopened
                    reopened = False
                elif time.monotonic() - heard_s > _SILENT_FOR_S:
                    raise DeviceError(f"{device.name!r} has stopped sending")
        reopened = True
