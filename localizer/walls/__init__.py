"""The walls round the robot, and the paths that sound can take between them.

Constants were tuned in the simulated flats of `evaluate`, on seeds from 100000.
"""
