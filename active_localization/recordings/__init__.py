"""Recorded drives: audio and poses, from files or a ROS 2 bag."""
