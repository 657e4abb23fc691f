"""The likelihood of each direction, from onsets and from steady sound."""
