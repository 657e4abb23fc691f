"""The tasks: locate a source, face it, approach it and follow it."""
