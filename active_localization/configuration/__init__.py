"""Settings from presets, profiles, files and flags, all through one checked loader."""
