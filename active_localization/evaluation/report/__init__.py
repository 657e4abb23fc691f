"""An evaluation's tables and plots."""
