"""The arrays suite."""
