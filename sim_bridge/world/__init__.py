"""The world in plan: its walls and furniture, the base, its odometry and its lidar."""
