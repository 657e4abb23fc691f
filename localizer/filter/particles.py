"""The rows of the particles (ROWS, n). A particle is a source, and the robot's errors about it."""

XY = slice(0, 2)
"""The source in the poses' frame as it lies now, in metres."""
HEIGHT = 2
"""Over the ears, in metres."""
SLIP, SLIP_S = 3, 4
"""One sudden error of the heading in radians, and when it came, on odometry's `CLOCK`."""
HEAD_ERRORS = slice(5, 10)
"""In radians: a delay between the ears, a turned mount, another size, another shape and a tilt."""
MOUNT_ERROR = slice(10, 12)
"""How far the head is ahead and to the left of where it is said to be, in metres."""
DIFFUSENESS_LINE = slice(12, 14)
"""The diffuseness at no distance, which a wrong head raises, and the room's for each metre. Both
are less the typical ones."""
TURN_ERROR, GYRO_BIAS, DISTANCE_ERROR = 14, 15, 16
"""What odometry adds for each radian turned, for each second, and for each metre driven."""
FACING_AWAY, LOW_OBSTACLES = 17, 18
"""Log odds, less the typical ones, that an echo beats the direct sound, and that sound gets over
what the lidar sees."""

ROWS = 19
XYZ = slice(XY.start, HEIGHT + 1)
RIG = slice(HEAD_ERRORS.start, DIFFUSENESS_LINE.start + 1)
"""Their prior is one Student's t: a head that is far off in one way is likely off in the others."""
GAUSSIAN = [RIG.stop, FACING_AWAY, LOW_OBSTACLES]
"""The rows whose prior is normal, with a mean of 0."""
ODOMETRY = slice(TURN_ERROR, DISTANCE_ERROR + 1)
"""Each has a Student's t of its own: most bases err little, and a few err a lot in one way."""
PROPAGATION = slice(FACING_AWAY, None)
