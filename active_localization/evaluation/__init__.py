"""Accuracy tables: seeded runs of the classes that the nodes run."""
