"""The messages in a bag's files, with no ROS installed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import MappingProxyType
from typing import Any, TypeVar

from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from audition_core.codec import MalformedMessageError
from audition_core.errors import InputError

T = TypeVar("T")
_NONE: Mapping[str, str] = MappingProxyType({})


class UnreadableError(InputError):
    """The library failed on a bag's files."""


@contextmanager
def _opened(path: Path, fields: Mapping[str, str] = _NONE) -> Iterator[AnyReader]:
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, text in fields.items():
        store.register(get_types_from_msg(text, name))
    try:
        with AnyReader([path], default_typestore=store) as bag:
            yield bag
    except Exception as error:  # Each storage and compression library has errors of its own.
        raise UnreadableError(f"not a readable bag: {error}") from error


def topic_types(paths: Sequence[Path]) -> dict[str, str]:
    """Of the topics that have messages."""
    types: dict[str, str] = {}
    for path in paths:
        with _opened(path) as bag:
            types |= {each.topic: each.msgtype for each in bag.connections if each.msgcount}
    return dict(sorted(types.items()))


def read(
    paths: Sequence[Path],
    topic: str,
    convert: Callable[[Any], T],
    fields: Mapping[str, str] = _NONE,
) -> Iterator[tuple[float, T]]:
    """Messages with their times of arrival. Malformed ones are passed over.

    `fields` define types by name, for bags from Humble, which hold no definitions.
    """
    for path in paths:
        with _opened(path, fields) as bag:
            connections = [each for each in bag.connections if each.topic == topic]
            for connection, arrival_ns, raw in bag.messages(connections) if connections else ():
                with suppress(MalformedMessageError, AnyReaderError, SerdeError):
                    yield arrival_ns * 1e-9, convert(bag.deserialize(raw, connection.msgtype))
