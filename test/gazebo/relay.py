"""Takes ros_gz_bridge's place in the test, from the same YAML: conda-forge does not have it.

python relay.py BRIDGE_YAML --ros-args ...
"""

import sys
from pathlib import Path
from pkgutil import resolve_name

import rclpy
import yaml
from gz.transport14 import Node as GazeboNode


def copy(source, target, *fields):
    for field in fields:
        setattr(target, field, getattr(source, field))


def copy_header(source, target):
    target.header.stamp.sec, target.header.stamp.nanosec = (
        source.header.stamp.sec,
        source.header.stamp.nsec,
    )
    for pair in source.header.data:
        if pair.key == "frame_id":
            target.header.frame_id = pair.value[0]
        elif pair.key == "child_frame_id":
            target.child_frame_id = pair.value[0]


def clock(source, target):
    target.clock.sec, target.clock.nanosec = source.sim.sec, source.sim.nsec


def odometry(source, target):
    copy_header(source, target)
    copy(source.pose.position, target.pose.pose.position, *"xyz")
    copy(source.pose.orientation, target.pose.pose.orientation, *"xyzw")
    copy(source.twist.linear, target.twist.twist.linear, *"xyz")
    copy(source.twist.angular, target.twist.twist.angular, *"xyz")


def scan(source, target):
    copy_header(source, target)
    copy(source, target, "angle_min", "angle_max", "range_min", "range_max")
    target.angle_increment, target.ranges = source.angle_step, list(source.ranges)


def twist(source, target):
    copy(source.twist.linear, target.linear, *"xyz")
    copy(source.twist.angular, target.angular, *"xyz")


CONVERTERS = {
    ("gz.msgs.Clock", "rosgraph_msgs/msg/Clock"): ("clock", clock),
    ("gz.msgs.Odometry", "nav_msgs/msg/Odometry"): ("odometry", odometry),
    ("gz.msgs.LaserScan", "sensor_msgs/msg/LaserScan"): ("laserscan", scan),
    ("gz.msgs.Twist", "geometry_msgs/msg/TwistStamped"): ("twist", twist),
}


def join(ros, gazebo, ros_topic_name, gz_topic_name, ros_type_name, gz_type_name, direction):
    module, convert = CONVERTERS[gz_type_name, ros_type_name]
    gz_type = resolve_name(f"gz.msgs11.{module}_pb2:{gz_type_name.split('.')[-1]}")
    ros_type = resolve_name(ros_type_name.replace("/", "."))
    to_ros = {"GZ_TO_ROS": True, "ROS_TO_GZ": False}[direction]
    publisher = (
        ros.create_publisher(ros_type, ros_topic_name, 10)
        if to_ros
        else gazebo.advertise(gz_topic_name, gz_type)
    )

    def forward(message):
        converted = ros_type() if to_ros else gz_type()
        convert(message, converted)
        publisher.publish(converted)

    if to_ros:
        gazebo.subscribe(gz_type, gz_topic_name, forward)
    else:
        ros.create_subscription(ros_type, ros_topic_name, forward, 10)


if __name__ == "__main__":
    rclpy.init()
    nodes = rclpy.create_node("relay"), GazeboNode()
    for entry in yaml.safe_load(Path(sys.argv[1]).read_text()):
        join(*nodes, **entry)
    rclpy.spin(nodes[0])
