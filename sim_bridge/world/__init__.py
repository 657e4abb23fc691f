"""The room in plan: its boxes, the base and its lidar."""
