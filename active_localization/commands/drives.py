"""What the commands for recorded ears share: the drive that their flags name."""

from argparse import Namespace
from collections.abc import Mapping
from contextlib import AbstractContextManager

from active_localization.configuration.settings import RobotSettings
from active_localization.recordings.recording import Recording, open_recording
from audition_core.settings import Settings


def recording_from(
    arguments: Namespace, values: Mapping[str, object]
) -> AbstractContextManager[Recording]:
    """Open the recording that the command line names."""
    return open_recording(
        arguments.recording,
        arguments.poses,
        audio_start=arguments.audio_start,
        odom_topic=RobotSettings.pick(values).odom_topic,
        namespace=arguments.namespace,
    )


def unused_settings(arguments: Namespace, *kinds: type[Settings]) -> list[str]:
    """Warnings of each `--set` outside `kinds`. A `--config` file may serve other commands too."""
    used = {name for kind in kinds for name in kind.declarations()}
    if "poses" in arguments and not arguments.poses:
        used.add("odom_topic")
    names = (assignment.partition("=")[0].strip().lower() for assignment in arguments.set)
    return [
        f"the setting {name} has no effect on `{arguments.command}` of a recording"
        for name in names
        if name not in used
    ]
