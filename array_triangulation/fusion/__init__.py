"""From several arrays' bearings to positions: association, triangulation and events."""
