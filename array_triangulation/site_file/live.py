"""What the live nodes take from a site file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from array_triangulation.settings import ArrayNodeSettings, LiveSiteSettings
from array_triangulation.site_file import Site
from audition_core.audio.channels import channel_list
from audition_core.audio.devices import BY_PORT, unnumbered
from audition_core.errors import InputError
from audition_core.files import user_path
from audition_core.microphones import Microphones
from audition_core.microphones.channel_map import channel_map
from audition_core.microphones.files import read_microphones
from audition_core.settings import require_known

_SOUND_SERVERS = ("default", "pulse", "pipewire")


@dataclass(frozen=True)
class LiveArray:
    """Without a `device`, its audio comes on a topic."""

    name: str
    microphones: Microphones
    channels: list[int]
    device: str
    rate_hz: int


def live_site(settings: LiveSiteSettings) -> Site:
    """The site as it was last set up, whose arrays' names must serve in topics."""
    if not settings.site:
        raise InputError("the setting site must name a site file")
    site = Site.read(user_path(settings.site)).latest()
    if site.array_count < len(site.names):
        raise InputError(f"{site.path}: recorders are for `survey`; a live site has only arrays")
    if len(site.names) < 2:
        raise InputError(f"{site.path}: a live site needs two arrays or more")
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
        microphones = read_microphones(site.beside(entry["mics"])).in_air(site.poses.speed_m_s)
        microphones = microphones.mirrored() if entry.get("mirrored") else microphones
        channels = channel_map(microphones, channel_list(entry.get("channels", "")), None)
    except InputError as error:
        raise InputError(f"{site.path}: array {settings.array}: {error}") from error
    device, rate_hz = entry.get("device", ""), round(entry.get("rate_hz", 0))
    return LiveArray(settings.array, microphones, channels, device, rate_hz)


def require_distinct_devices(arrays: Sequence[LiveArray]) -> None:
    """Refuse arrays of one machine that would each take whichever device came first."""
    for one, other in combinations([array for array in arrays if array.device], 2):
        names = {array.device.casefold() for array in (one, other)}
        models = {unnumbered(name) for name in names}
        one_input = len(names) == 1 and (
            one.device in _SOUND_SERVERS or not set(one.channels) & set(other.channels)
        )
        if (len(models) == 1 or "" in models) and not one_input:
            raise InputError(
                f"arrays {one.name} and {other.name} could be swapped, since {one.device!r} and "
                f"{other.device!r} do not say which device is whose; {BY_PORT}"
            )
