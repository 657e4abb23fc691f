"""Heads: their impulse responses, their files, and their place on the base."""
