"""One direction for a whole recording, for a head that stands still."""
