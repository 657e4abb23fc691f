"""The services by which the user gives orders, the same in simulation as on a robot."""

from collections.abc import Callable
from functools import partial

from std_srvs.srv import Trigger

from audition_core.ros.node import SettingsNode
from mce_planner.guard.state import TASKS, Kind


def serve_orders(
    node: SettingsNode,
    start: Callable[[Kind], str | None],
    stop: Callable[[], None],
    caveats: Callable[[], list[str]] = list,
) -> None:
    """`start` gives the reason if it refuses, and the reply to one that does not has `caveats`."""

    def on_start(kind: Kind, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        problem = start(kind)
        response.success = not problem
        response.message = problem or "; ".join(["searching", *caveats()])
        return response

    def on_stop(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        stop()
        response.success, response.message = True, "stopped until `start`"
        return response

    for name, kind in {"start": Kind.SEARCH, **TASKS}.items():
        node.create_service(Trigger, name, partial(on_start, kind))
    node.create_service(Trigger, "stop", on_stop)
