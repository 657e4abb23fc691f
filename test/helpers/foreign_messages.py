"""Messages of audio_common and odas_ros, and bags of them, made with rosbags."""

from functools import cache

import numpy as np
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from active_localization.recordings.bag_audio import fields_of
from audition_core.codec import layout


@cache
def store_for(kind):
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, text in fields_of(kind).items():
        store.register(get_types_from_msg(text, name))
    return store


def _types(package, kind):
    types = store_for(f"{package}/msg/{kind}").types
    return lambda name, *fields: types[f"{package}/msg/{name}"](*fields)


def _ros(name, *fields):
    return store_for("").types[name.replace("/", "/msg/")](*fields)


def _header(time_s, frame=""):
    stamp = _ros("builtin_interfaces/Time", *divmod(round(time_s * 1e9), 10**9))
    return _ros("std_msgs/Header", stamp, frame)


def audio_info(channels, coding="wave", sample_format="S16LE", rate_hz=16_000):
    make = _types("audio_common_msgs", "AudioDataStamped")
    return make("AudioInfo", channels, rate_hz, sample_format, 192, coding)


def pcm_bytes(data, time_s=None):
    make = _types("audio_common_msgs", "AudioDataStamped")
    audio = make("AudioData", np.frombuffer(data, np.uint8))
    return audio if time_s is None else make("AudioDataStamped", _header(time_s), audio)


def pcm_numbers(samples, time_s, rate_hz=16_000):
    make = _types("audio_common_msgs", "AudioStamped")
    formats = {"float32": 1, "int32": 2, "int16": 8, "int8": 16, "uint8": 32}
    columns = (samples.ravel() if samples.dtype == kind else np.zeros(0, kind) for kind in formats)
    info = make("AudioInfo", formats[samples.dtype.name], samples.shape[1], rate_hz, len(samples))
    return make("AudioStamped", _header(time_s), make("Audio", make("AudioData", *columns), info))


def odas_hop(topic, sources, time_s):
    """`sources` are rows of id, x, y, z and strength."""
    make, name = _types("odas_ros_msgs", "OdasSst"), f"Odas{topic.title()}"
    rows = [make(name, *source[topic == "ssl" :]) for source in sources]
    return make(f"{name}ArrayStamped", _header(time_s), rows)


def table(rows, time_s):
    fields = [_ros("sensor_msgs/PointField", *field.values()) for field in layout(rows.dtype)]
    size, data = rows.itemsize, np.frombuffer(rows.tobytes(), np.uint8)
    cloud = _header(time_s), 1, len(rows), fields, False, size, len(data), data, True
    return _ros("sensor_msgs/PointCloud2", *cloud)


def odometry(pose, time_s):
    def geometry(name, *fields):
        return _ros(f"geometry_msgs/{name}", *fields)

    turn = geometry("Quaternion", 0, 0, np.sin(pose[2] / 2), np.cos(pose[2] / 2))
    place = geometry("Pose", geometry("Point", *pose[:2], 0), turn)
    still = geometry("Twist", *[geometry("Vector3", 0, 0, 0)] * 2)
    return _ros(
        "nav_msgs/Odometry",
        _header(time_s, "odom"),
        "base_link",
        geometry("PoseWithCovariance", place, np.zeros(36)),
        geometry("TwistWithCovariance", still, np.zeros(36)),
    )


def write_bag(path, topics):
    """From each topic's pairs of a time of arrival and a message."""
    with Writer(path, version=8) as bag:
        for topic, timed in topics.items():
            kind = timed[0][1].__msgtype__
            link = bag.add_connection(topic, kind, typestore=store_for(kind))
            for at_s, message in timed:
                bag.write(link, round(at_s * 1e9), store_for(kind).serialize_cdr(message, kind))
    return path
