"""Sets of tracks that share out one kind of sound, with their births and deaths."""
