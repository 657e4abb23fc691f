"""The rows of the particles (11, n). A particle is a source, and the robot's errors about it."""

XY = slice(0, 2)
"""The source in the present odometry frame, in metres."""
HEIGHT = 2
"""Over the ears, in metres."""
HEAD_ERRORS = slice(3, 7)
"""In radians, from a delay between the ears, a turned mount, another head size and a tilt."""
TURN_ERROR, DISTANCE_ERROR = 7, 8
"""The shares by which odometry overstates."""
DIFFUSENESS_LINE = slice(9, 11)
"""The room's diffuseness at no distance and for each metre, less that of a typical room."""

XYZ = slice(XY.start, HEIGHT + 1)
GAUSSIAN = slice(HEIGHT, None)
"""The rows whose prior is normal, with a mean of 0."""
