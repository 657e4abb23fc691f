"""A launch file's arguments: those that were given to it, and none of the files round it."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    LogInfo,
    OpaqueFunction,
)
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions

from active_localization.configuration.loading import DECLARATIONS, SETS, configure_flat
from active_localization.configuration.presets import PRESETS
from active_localization.graph.description import PACKAGE
from audition_core.settings import require_known

# What launch itself reads from the arguments.
_OF_LAUNCH = (
    "emulate_tty",
    "launch-prefix",
    "launch-prefix-filter",
    "sigkill_timeout",
    "sigterm_timeout",
)
_TRUTHS = ["true", "false", "True", "False"]


@dataclass(frozen=True)
class Launch:
    """A file's `arguments`, and whether it runs `alone` or as a part of another launch."""

    arguments: Mapping[str, str]
    alone: bool

    def flag(self, name: str) -> bool:
        """Whether an argument is true."""
        return self.arguments[name].lower() == "true"

    def values(self) -> dict[str, Any]:
        """The checked settings. Any setting may be an argument, declared or not."""
        given = self.arguments
        values = configure_flat({k: given[k] for k in (*DECLARATIONS, *SETS) if given.get(k)})
        if given.get("use_sim_time"):
            values["use_sim_time"] = self.flag("use_sim_time")
        return values


def flag_argument(name: str, default: str, description: str) -> DeclareLaunchArgument:
    """An argument that is true or false, or else its `default`."""
    choices = list(dict.fromkeys([default, *_TRUTHS]))
    return DeclareLaunchArgument(
        name, default_value=default, choices=choices, description=description
    )


def setting_arguments(names: Sequence[str]) -> list[DeclareLaunchArgument]:
    """`preset`, `config`, and an argument for each named setting, empty until given."""
    arguments = [
        DeclareLaunchArgument(
            "preset",
            default_value="default",
            choices=list(PRESETS),
            description="Whose method to use.",
        ),
        DeclareLaunchArgument("config", default_value="", description="A YAML file of settings."),
    ]
    for name in names:
        declared = DECLARATIONS[name]
        facts = [
            f"{declared.allowed} {declared.unit}".strip(),
            f"{declared.default!r} if not given",
        ]
        description = f"{declared.help} ({'; '.join(filter(None, facts))})"
        arguments.append(DeclareLaunchArgument(name, default_value="", description=description))
    return arguments


def launch_description(
    arguments: Sequence[DeclareLaunchArgument],
    actions: Callable[[Launch], list[Action]],
    *,
    inherits_sim_time: bool = True,
) -> LaunchDescription:
    """`arguments` and `use_sim_time`, and the `actions` for them, in a scope of their own.

    Only `use_sim_time` is taken from an including file unasked, since it means one thing in all.
    """
    arguments = [*arguments, flag_argument("use_sim_time", "", "Keep time by /clock.")]
    known = {*(argument.name for argument in arguments), *DECLARATIONS, "profile"}
    inherited = {"use_sim_time"} if inherits_sim_time else set()

    def isolate(context: LaunchContext) -> list[Action]:
        include = _include()
        passed = _names(include, context) if include else [each.name for each in arguments]
        for name in passed:
            if name not in _OF_LAUNCH:
                require_known(name, sorted(known), "launch argument")
        others = known.difference(passed, inherited).intersection(context.launch_configurations)
        unused = [name for name in sorted(others) if context.launch_configurations.pop(name)]
        note = f"{PACKAGE} uses only the arguments of its include, so not: {', '.join(unused)}"
        return [LogInfo(msg=note)] if unused else []

    def act(context: LaunchContext) -> list[Action]:
        given = {k: v for k, v in context.launch_configurations.items() if k in known}
        # `ros2 launch` starts with a description that holds the file's include and nothing else.
        root = getattr(context.locals.event, "launch_description", None)
        return actions(Launch(given, alone=root is not None and root.entities == [_include()]))

    scope = [OpaqueFunction(function=isolate), *arguments, OpaqueFunction(function=act)]
    return LaunchDescription([GroupAction(scope)])


def _include() -> IncludeLaunchDescription | None:
    """The innermost include that launch is now visiting.

    Launch pools an include's arguments with all others, and tells a file nothing of its include.
    But it visits depth first, so the include is still on the call stack.
    """
    for call in inspect.stack(context=0):
        if isinstance(entity := call.frame.f_locals.get("entity"), IncludeLaunchDescription):
            return entity
    return None


def _names(include: IncludeLaunchDescription, context: LaunchContext) -> Iterable[str]:
    return [
        perform_substitutions(context, normalize_to_list_of_substitutions(name))
        for name, _ in include.launch_arguments
    ]
