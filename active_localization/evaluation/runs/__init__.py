"""Carrying out runs, here or on a cluster, and keeping them for the same code to resume."""
