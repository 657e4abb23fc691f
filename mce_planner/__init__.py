"""From a belief, a goal and a scan to wheel commands, by Monte Carlo exploration."""
