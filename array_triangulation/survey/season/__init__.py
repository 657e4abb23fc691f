"""What changes over a season: the arrays' poses and wiring, and when each recorder worked."""
