"""The likelihood of each direction, from onsets and from steady sound.

Constants were tuned in the simulated rooms of `evaluate`, on seeds from 100000.
"""
