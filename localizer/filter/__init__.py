"""The default estimator: keyframes of evidence in a resample-move particle filter."""
