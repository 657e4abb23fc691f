"""Ways of choosing the next move."""
