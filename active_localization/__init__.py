"""Tells where a sound is, with a robot that moves so as to hear better."""
