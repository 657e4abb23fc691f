"""Audio and bearings from other programs."""
