"""The simulated world: rooms, a moving-listener renderer and a differential-drive base."""
