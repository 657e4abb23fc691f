"""The picture of a calibration's fit."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from audition_core.files.outputs import atomic
from audition_core.typing import Array


@contextmanager
def fit_plot(path: Path, misses_deg: Array) -> Iterator[Axes]:
    """Axes to draw the onsets and the fit on. They are then given a title, and saved."""
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    yield (axes := figure.subplots())
    axes.set_title(f"Half of the onsets are within {np.median(misses_deg):.1f}° of the fit")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=110)
