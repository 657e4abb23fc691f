"""What a head hears in a simulated room."""
