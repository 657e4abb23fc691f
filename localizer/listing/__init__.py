"""The entries of the list of sources, and how each one stands."""
