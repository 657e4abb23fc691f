"""Gazebo moves the robot and scans; the acoustic simulator renders from its true pose."""
