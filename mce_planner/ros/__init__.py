"""The planner's links to ROS: the action, Nav2 and RViz."""
