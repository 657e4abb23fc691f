"""How the arrays stood in each session, as the bearings of their sounds show it."""
