"""What several nodes need: geometry, heads, audio files, tables, settings and the codec."""
