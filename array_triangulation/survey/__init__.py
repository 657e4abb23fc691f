"""From the recordings of a site to a map of who sang where."""
