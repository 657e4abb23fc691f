"""From the DoA rows of several arrays to fixes, by the method that the settings choose."""

from collections.abc import Callable
from functools import partial

from array_triangulation.fusion.association import Association
from array_triangulation.fusion.fixes import Fix, Method
from array_triangulation.fusion.paper.triplets import Triplets
from array_triangulation.fusion.similarity import STAMP_ERROR_S
from array_triangulation.fusion.windows import Windows, in_batches
from array_triangulation.settings import FusionSettings
from array_triangulation.site_file.poses import Poses
from audition_core.errors import InputError
from audition_core.typing import Array

MAX_TRIPLET_ARRAYS = 8


class Fusion:
    """Clocks may be `clock_error_s` apart. The paper's filter recalls `history` triplets."""

    def __init__(
        self, poses: Poses, settings: FusionSettings, clock_error_s: float = 0, history: int = 600
    ) -> None:
        self._method: Method
        if not settings.uses_triplets:
            slack_s = clock_error_s + STAMP_ERROR_S
            self._method = Association(poses, settings, slack_s)
            self._windows = Windows(settings.window_s, poses.travel_s + slack_s)
        else:
            if not 3 <= len(poses) <= MAX_TRIPLET_ARRAYS:
                raise InputError(
                    f"the paper's triplets need 3 to {MAX_TRIPLET_ARRAYS} arrays, not {len(poses)}"
                )
            # scikit-learn is slow to import, and large.
            from array_triangulation.fusion.paper.ransac import ransac_scores
            from array_triangulation.fusion.paper.variance import variance_scores

            scorer = variance_scores if settings.outlier_filter == "variance" else ransac_scores
            self._method = Triplets(poses, settings, scorer, history)
            self._windows = Windows(settings.window_s, 0.0)

    def add(self, array: int, rows: Array) -> None:
        """What the array with this index heard, in the site's time."""
        self._windows.add(array, rows)

    def fixes(self, until_s: float) -> list[Fix]:
        """Those not given yet, now that all rows before `until_s` are in."""
        return self._method.fixes(self._windows.take(until_s))

    def tasks(self, until_s: float) -> list[Callable[[], list[Fix]]]:
        """The work of `fixes`. But for the paper's triplets, it may be done anywhere, later."""
        windows = self._windows.take(until_s)
        parts = [windows] if isinstance(self._method, Triplets) else in_batches(windows)
        return [partial(self._method.fixes, part) for part in parts]
