"""One module for each command, with its `SUMMARY`, `add_arguments(parser)` and `run(arguments)`.

A flag whose `dest` is the name of a setting sets that setting. `--help` imports all these modules,
so they import NumPy, ROS and whatever needs those inside their functions.
"""
