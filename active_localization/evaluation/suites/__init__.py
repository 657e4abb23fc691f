"""The robot's suites, each a list of cases."""
