"""The paper's estimator: a regression on the cues, in a GMSPPF."""
