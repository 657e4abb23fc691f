"""A simulated field site: arrays, birds and a river."""
