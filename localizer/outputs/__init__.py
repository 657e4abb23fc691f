"""The forms in which the node publishes its reports."""
