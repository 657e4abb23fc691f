"""The likelihood of each direction for an open array of 2 to 16 microphones."""
