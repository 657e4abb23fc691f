"""The default estimator: keyframes of evidence in a resample-move particle filter.

Constants were tuned in the simulated rooms of `evaluate`, on seeds from 100000.
"""
