"""A long run of the ROS graph with lost messages and restarted nodes."""
