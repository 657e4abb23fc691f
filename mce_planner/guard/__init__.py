"""The guard stands between the planner and a real base. It alone sends `cmd_vel`."""
