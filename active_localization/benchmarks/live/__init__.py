"""The robot's live graph: its CPU, its memory and its latency."""
