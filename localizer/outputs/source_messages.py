"""The list of sources as an ordinary message, where active_localization_msgs is built."""

from geometry_msgs.msg import Vector3

from audition_core.ros.messages import header, point, stamp
from audition_core.ros.node import SettingsNode
from localizer.localizer import Report

try:
    from active_localization_msgs import msg
except ImportError:
    msg = None


class SourceMessages:
    """They are built only while someone subscribes."""

    def __init__(self, node: SettingsNode, ear_height_m: float) -> None:
        self._publisher = node.publisher(msg.SourceArray, "source/array") if msg else None
        self._ear_height_m = ear_height_m

    def show(self, report: Report, frame: str) -> None:
        """Publish the sources of `report`, which is in `frame`."""
        if not (self._publisher and self._publisher.get_subscription_count()):
            return
        sources = [
            msg.Source(
                id=int(source.id),
                status=source.state.name.lower(),
                is_main=bool(source.id == report.main_id),
                position=point(
                    source.belief.position_m, self._ear_height_m + source.belief.height_m
                ),
                covariance=source.belief.covariance.ravel().tolist(),
                walking=bool(source.walking),
                velocity=Vector3(x=float(source.velocity_m_s[0]), y=float(source.velocity_m_s[1])),
                level_db=float(source.level_db),
                first_heard=stamp(source.first_s),
                last_heard=stamp(source.last_s),
            )
            for source in report.sources
        ]
        self._publisher.publish(
            msg.SourceArray(header=header(report.time_s, frame), sources=sources)
        )
