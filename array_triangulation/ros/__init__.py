"""The arrays and the site as ROS nodes."""
