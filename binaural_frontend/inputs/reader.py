"""From a topic's messages, live or out of a bag, to blocks of audio at 16 kHz or to bearings."""

import re
from typing import Any

import numpy as np

from audition_core.audio import RATE_HZ
from audition_core.audio.capture import Capture
from audition_core.audio_table import EARS, RATES_HZ, AudioBlock, read_audio_message
from audition_core.codec import MalformedMessageError, decode_as, stamp_s
from audition_core.geometry import unit_vectors
from audition_core.microphones.bearings import (
    MOST_SOURCES,
    ODAS_TYPES,
    Bearings,
    BearingSteps,
    Sources,
    read_odas_message,
)
from audition_core.microphones.settings import ChannelSettings
from audition_core.typing import Array
from binaural_frontend.inputs.pcm import from_bytes, from_numbers

TABLE, INFO = "sensor_msgs/msg/PointCloud2", "audio_common_msgs/msg/AudioInfo"
_BYTES, _STAMPED_BYTES, _NUMBERS, _STAMPED_NUMBERS = (
    f"audio_common_msgs/msg/Audio{name}" for name in ("Data", "DataStamped", "", "Stamped")
)
TYPES = (TABLE, _BYTES, _STAMPED_BYTES, _NUMBERS, _STAMPED_NUMBERS, *ODAS_TYPES)
_ANGLES = np.dtype([("azimuth", "f8"), ("elevation", "f8")])
_BREAK_S = 0.25  # Stamps jitter by less, unless messages were lost.


def info_topic(topic: str, kind: str) -> str:
    """Where ros-drivers' audio_capture says how its bytes are coded. Other types have none."""
    if kind not in (_BYTES, _STAMPED_BYTES):
        return ""
    return re.sub(r"[^/]*$", "audio_info", topic, count=1)


class TopicReader:
    """Raises InputError if the stream does not suit the settings, or MalformedMessageError."""

    def __init__(self, settings: ChannelSettings) -> None:
        self._settings = settings
        self._steps = BearingSteps()
        self._at_zero = False
        self._capture: Capture | None = None
        self._rate_hz, self._end_s = 0, 0.0
        self.info: Any = None
        """The newest message on the `info_topic`."""

    def read(self, kind: str, message: Any, arrival_s: float) -> list[AudioBlock] | list[Bearings]:
        """What a message of one of `TYPES` completes. Audio with no stamp ends at its arrival."""
        if kind in ODAS_TYPES:
            return self._bearings(message, read_odas_message(message))
        if kind == TABLE:
            return self._table(message)
        stamped = kind in (_STAMPED_BYTES, _STAMPED_NUMBERS)
        audio = message.audio if stamped else message
        if kind in (_NUMBERS, _STAMPED_NUMBERS):
            samples, rate_hz = from_numbers(audio)
        elif self.info is None or not hasattr(audio, "data"):
            raise MalformedMessageError("waiting for audio_info, which says how the audio is coded")
        else:
            samples, rate_hz = from_bytes(audio.data, self.info)
        if rate_hz not in RATES_HZ:
            raise MalformedMessageError(f"{rate_hz} Hz is not a usual sample rate")
        samples = samples[:, self._settings.channel_map(samples.shape[1])]
        start_s = stamp_s(message) if stamped else 0.0
        end_s = start_s + len(samples) / rate_hz if start_s else arrival_s
        return self._blocks(samples, rate_hz, end_s)

    def _bearings(self, message: Any, sources: Sources) -> list[Bearings]:
        """A stream may begin at time 0, but not stay there."""
        if not stamp_s(message) and self._at_zero:
            raise MalformedMessageError("the bearings have no time; set header.stamp")
        self._at_zero = not stamp_s(message)
        return self._steps.push(stamp_s(message), sources)

    def _table(self, cloud: Any) -> list[AudioBlock] | list[Bearings]:
        names = [field.name for field in cloud.fields]
        if "azimuth" in names:
            return self._bearings(cloud, _sources(decode_as(cloud, _ANGLES)))
        block = read_audio_message(cloud, self._columns(names), any_rate=True)
        if block.rate_hz == RATE_HZ:
            return [block]
        return self._blocks(block.samples, block.rate_hz, block.end_s)

    def _columns(self, names: list[str]) -> list[str]:
        """Our capture's are in order already. Others, `ch0` and so on, are a device's channels."""
        settings, own = self._settings, self._settings.columns()
        numbered = sorted(
            (name for name in names if re.fullmatch(r"(ch|mic)\d{1,3}", name)),
            key=lambda name: (len(name), name),
        )
        if numbered and numbered != own:
            if settings.channels and numbered[0].startswith("ch"):
                return [f"ch{channel}" for channel in settings.channel_map()]
            return [numbered[channel] for channel in settings.channel_map(len(numbered))]
        if settings.mics and set(EARS) <= set(names):
            return [EARS[channel] for channel in settings.channel_map(2)]
        return own

    def _blocks(self, samples: Array, rate_hz: int, end_s: float) -> list[AudioBlock]:
        """Stamped by the count of samples, as a device's are, and afresh after a break."""
        late_s, self._end_s = end_s - len(samples) / rate_hz - self._end_s, end_s
        if not self._capture or rate_hz != self._rate_hz or abs(late_s) > _BREAK_S:
            first = self._capture.next_sample + RATE_HZ if self._capture else 0
            self._capture, self._rate_hz = Capture(rate_hz, first, samples.shape[1]), rate_hz
        return list(self._capture.push(samples, end_s))


def _sources(angles_deg: Array) -> Sources:
    """Of a table with HARK's fields."""
    azimuths, elevations = angles_deg["azimuth"], angles_deg["elevation"]
    if len(azimuths) > MOST_SOURCES:
        raise MalformedMessageError(f"an array hears at most {MOST_SOURCES} sources at once")
    if not ((np.abs(azimuths) <= 720).all() and (np.abs(elevations) <= 90).all()):
        raise MalformedMessageError("the directions are not finite angles in degrees")
    return [(0, *each, 1) for each in unit_vectors(*np.radians([azimuths, elevations])).tolist()]
