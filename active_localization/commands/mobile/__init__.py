"""The commands for a mobile robot, its microphones and its recordings."""
