"""The audio or the bearings on one topic of a bag."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from active_localization.recordings.bag_messages import read
from audition_core.codec import MalformedMessageError
from audition_core.errors import InputError
from binaural_frontend.inputs.reader import TopicReader, info_topic
from binaural_frontend.settings import InputSettings
from binaural_frontend.stream import Heard

_COMMON, _ODAS, _HEADER = "audio_common_msgs/msg/", "odas_ros_msgs/msg/", "std_msgs/Header header\n"
_XYZ = "float64 x\nfloat64 y\nfloat64 z\n"
# The layouts of the types on the wire. Two packages are named audio_common_msgs.
_ROS_DRIVERS = {
    f"{_COMMON}AudioData": "uint8[] data",
    f"{_COMMON}AudioDataStamped": f"{_HEADER}AudioData audio",
    f"{_COMMON}AudioInfo": "uint8 channels\nuint32 sample_rate\nstring sample_format\n"
    "uint32 bitrate\nstring coding_format",
}
_PORTAUDIO = {
    f"{_COMMON}AudioData": "\n".join(
        f"{kind}[] {kind}_data" for kind in ("float32", "int32", "int16", "int8", "uint8")
    ),
    f"{_COMMON}AudioInfo": "int32 format\nint32 channels\nint32 rate\nint32 chunk",
    f"{_COMMON}Audio": "AudioData audio_data\nAudioInfo info",
    f"{_COMMON}AudioStamped": f"{_HEADER}Audio audio",
}
_ODAS_ROS = {
    f"{_ODAS}OdasSsl": f"{_XYZ}float64 e",
    f"{_ODAS}OdasSst": f"int64 id\n{_XYZ}float64 activity",
    f"{_ODAS}OdasSslArrayStamped": f"{_HEADER}OdasSsl[] sources",
    f"{_ODAS}OdasSstArrayStamped": f"{_HEADER}OdasSst[] sources",
}


def fields_of(kind: str) -> Mapping[str, str]:
    """The definitions of the package that has this type, unless it is one of ROS's own."""
    return next((each for each in (_ROS_DRIVERS, _PORTAUDIO, _ODAS_ROS) if kind in each), {})


def heard_on(
    paths: Sequence[Path], types: Mapping[str, str], topic: str, settings: InputSettings
) -> Iterator[tuple[float, Heard]]:
    """With their times of arrival. Malformed messages are passed over, unless all are."""
    kind, reader = types[topic], TopicReader(settings)
    if info := info_topic(topic, kind):
        if info not in types:
            raise InputError(f"{topic} does not say how its audio is coded; record {info} too")
        _, reader.info = next(read(paths, info, lambda each: each, fields_of(kind)), (0, None))
    fault, any_heard = None, False
    for at_s, message in read(paths, topic, lambda each: each, fields_of(kind)):
        try:
            blocks = reader.read(kind, message, at_s)
        except MalformedMessageError as error:
            fault = error
        except InputError as error:
            raise InputError(f"{topic}: {error}") from error
        else:
            any_heard |= bool(blocks)
            yield from ((at_s, block) for block in blocks)
    if fault and not any_heard:
        raise InputError(f"holds 0 usable messages on {topic}: {fault}")
