"""What the live nodes take from a site file."""

import re
from dataclasses import dataclass
from pathlib import Path

from array_triangulation.array_files import channel_list, choose_channels
from array_triangulation.microphone_files import read_microphones
from array_triangulation.microphones import Microphones
from array_triangulation.settings import ArrayNodeSettings, LiveSiteSettings
from array_triangulation.site_file import Site
from audition_core.errors import InputError
from audition_core.settings import require_known


@dataclass(frozen=True)
class LiveArray:
    """Without a `device`, its audio comes on a topic."""

    name: str
    microphones: Microphones
    channels: list[int]
    device: str
    rate_hz: int


def live_site(settings: LiveSiteSettings) -> Site:
    """The site, whose arrays' names must serve in topics."""
    if not settings.site:
        raise InputError("the setting site must name a site file")
    site = Site.read(Path(settings.site).expanduser())
    for name in site.names:
        if not re.fullmatch("[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", name) or len(name) > 100:
            raise InputError(
                f"{site.path}: the name {name!r} must be letters, digits and single _, "
                "and start with a letter, to be part of a topic"
            )
    return site


def live_array(settings: ArrayNodeSettings) -> LiveArray:
    """The one that the settings name."""
    site = live_site(settings)
    require_known(settings.array, site.names, "array")
    entry = site.entries[site.names.index(settings.array)]
    try:
        if "mics" not in entry:
            raise InputError("needs mics")
        microphones = read_microphones(site.beside(entry["mics"]))
        wanted = channel_list(entry.get("channels", "")) or range(len(microphones))
        channels = choose_channels(max(wanted) + 1, len(microphones), wanted)
    except InputError as error:
        raise InputError(f"{site.path}: array {settings.array}: {error}") from error
    device, rate_hz = entry.get("device", ""), round(entry.get("rate_hz", 0))
    return LiveArray(settings.array, microphones, channels, device, rate_hz)
