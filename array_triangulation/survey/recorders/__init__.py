"""The part of a survey that places sounds by the mono recorders' time differences."""
