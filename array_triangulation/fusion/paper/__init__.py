"""The outlier removal of Gabriel and others, and its RANSAC baseline."""
