"""Who sang: given detections, each event's species, and song posts and territories."""
