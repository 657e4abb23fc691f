"""The guard's links to the base, to Nav2, to the user and to the planner."""
