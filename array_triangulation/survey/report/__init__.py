"""A survey's HTML page."""
