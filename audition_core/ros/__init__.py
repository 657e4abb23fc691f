"""The part of the core that imports ROS. Only nodes use it."""
