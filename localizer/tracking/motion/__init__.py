"""Sources that walk: the belief in one, and the test of whether it does."""
