"""The `crowd` suite: several sources, moving ones, and the robot's own noise."""
