"""The services by which the user gives orders, the same in simulation as on a robot."""

from collections.abc import Callable

from std_srvs.srv import Trigger

from audition_core.ros.node import SettingsNode


def serve_orders(
    node: SettingsNode,
    start: Callable[[], str | None],
    stop: Callable[[], None],
    caveats: Callable[[], list[str]] = list,
) -> None:
    """`start` gives the reason if it refuses, and the reply to one that does not has `caveats`."""

    def on_start(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        problem = start()
        response.success = not problem
        response.message = problem or "; ".join(["searching", *caveats()])
        return response

    def on_stop(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        stop()
        response.success, response.message = True, "stopped until `start`"
        return response

    node.create_service(Trigger, "start", on_start)
    node.create_service(Trigger, "stop", on_stop)
