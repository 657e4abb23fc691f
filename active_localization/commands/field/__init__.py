"""The commands for arrays and recorders that stand in the field."""
