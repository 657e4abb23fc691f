"""The discrete wheel commands of Section 3.1."""

import itertools

import numpy as np

STEP_S = 0.5  # How long a plan holds each command.

# Left and right wheel, in [-1, 1]; standing still comes first. None reverses the base, which
# cannot see behind it.
WHEEL_COMMANDS = np.array(
    [pair for pair in itertools.product((0, 0.5, 1, -0.5, -1), repeat=2) if sum(pair) >= 0]
    + [(1, 0.75), (0.75, 1)]
)
