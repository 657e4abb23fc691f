"""The parts that are timed beside another library that does the same work."""
