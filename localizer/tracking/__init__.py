"""What is decided about a source: whether it is found, has moved, or is the robot.

Constants were tuned in the simulated rooms of `evaluate`, on seeds from 100000.
"""
