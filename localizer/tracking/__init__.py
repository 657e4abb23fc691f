"""What is decided about a source: whether it is found, has moved, or is the robot."""
