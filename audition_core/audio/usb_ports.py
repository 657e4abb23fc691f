"""Where sound cards are plugged in. A card's number depends on the order in which they appear."""

from dataclasses import dataclass
from pathlib import Path

CARDS = Path("/sys/class/sound")


@dataclass(frozen=True)
class UsbCard:
    """`port` is as in /proc/asound/cards, such as usb-0000:00:14.0-2.1. `model` is its USB id."""

    port: str
    model: str


def usb_cards() -> dict[int, UsbCard]:
    """By ALSA's numbers. Unlike PortAudio's list, this has those that are in use too."""
    cards = {}
    for link in CARDS.glob("card[0-9]*/device"):
        device = link.resolve().parent  # As .../0000:00:14.0/usb1/1-2/1-2.1, above its interface.
        try:
            chain, vendor, product = (
                (device / name).read_text("ascii").strip()
                for name in ("devpath", "idVendor", "idProduct")
            )
        except OSError:  # It is on another bus, or has just been unplugged.
            continue
        controller = device.parents[chain.count(".") + 1].name
        number = int(link.parent.name.removeprefix("card"))
        cards[number] = UsbCard(f"usb-{controller}-{chain}", f"{vendor}:{product}")
    return cards
