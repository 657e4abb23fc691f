"""Fixed microphone arrays: audio to directions, directions to positions, and false ones removed."""
