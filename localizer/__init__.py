"""From cues and poses to a belief about where the source is."""
