"""The ROS graphs, described once, and the ways of starting them."""
