"""A simulated run's result: its node, its record and its pictures."""
