"""Maps as Nav2's map_server keeps them: a YAML file that names an image."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from audition_core.errors import InputError
from audition_core.files import user_path
from audition_core.files.yaml import read_yaml
from audition_core.geometry.occupancy import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from audition_core.typing import Array

_MOST_CELLS = 4096**2
_REQUIRED = ("image", "resolution", "origin", "negate", "occupied_thresh", "free_thresh")
_MODES = ("trinary", "scale", "raw")
_NEGATE = {"0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}
_SAVED_UNKNOWN = 205  # The map saver's grey.


def read_map(path: Path) -> OccupancyGrid:
    """The grid that map_server would publish, but for one thing.

    The map saver's grey always stays unknown. With the `free_thresh` of 0.25 that the saver writes
    beside it, map_server would take all that was never seen for free space.
    """
    try:
        return _grid(_keys(read_yaml(path, as_text=True)), path.parent)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _keys(content: Any) -> dict[str, Any]:
    if not isinstance(content, dict):
        raise InputError("is not a map's YAML file, which names an image and gives its resolution")
    keys = {str(name).strip().lower(): value for name, value in content.items()}
    if missing := [name for name in _REQUIRED if not keys.get(name)]:
        raise InputError(f"a map needs {', '.join(missing)}")
    return keys


def _number(name: str, text: Any, low: float, high: float) -> float:
    try:
        if low <= float(text) <= high:
            return float(text)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {text!r}")


def _grid(keys: dict[str, Any], folder: Path) -> OccupancyGrid:
    resolution_m = _number("resolution (metres a cell)", keys["resolution"], 0.001, 1)
    if not isinstance(keys["origin"], list) or len(keys["origin"]) != 3:
        raise InputError(f"origin must be [x, y, yaw], not {keys['origin']!r}")
    origin = np.array([_number("origin", value, -1e7, 1e7) for value in keys["origin"]])
    free, occupied = (_number(key, keys[key], 0, 1) for key in ("free_thresh", "occupied_thresh"))
    if free >= occupied:
        raise InputError("free_thresh must be below occupied_thresh")
    mode, negate = (str(keys.get(key, "trinary")).strip().lower() for key in ("mode", "negate"))
    if mode not in _MODES:
        raise InputError(f"mode must be one of {', '.join(_MODES)}, not {mode!r}")
    if negate not in _NEGATE:
        raise InputError(f"negate must be 0 or 1, not {negate!r}")

    shades, opaque = _pixels(folder / user_path(str(keys["image"]).strip()))
    levels = np.arange(256)
    if mode == "raw":
        values = np.where(levels <= OCCUPIED, levels, UNKNOWN)
    else:
        share = levels / 255 if _NEGATE[negate] else 1 - levels / 255
        between = np.rint(100 * (share - free) / (occupied - free)) if mode == "scale" else UNKNOWN
        values = np.select([share > occupied, share < free], [OCCUPIED, FREE], between)
        if mode == "trinary" and not _NEGATE[negate] and values[_SAVED_UNKNOWN] == FREE:
            values[_SAVED_UNKNOWN] = UNKNOWN
    cells = values.astype(np.int8)[shades]
    if mode != "raw":
        cells[~opaque] = UNKNOWN
    return OccupancyGrid(cells[::-1].copy(), resolution_m, origin)


def _pixels(path: Path) -> tuple[Array, Array]:
    """Shades from 0 to 255, and which pixels are opaque. The top row comes first."""
    too_large = InputError(f"its image {path} has more than {_MOST_CELLS:,} cells; crop it")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            with Image.open(path) as image:
                if image.width * image.height > _MOST_CELLS:
                    raise too_large
                if image.mode.startswith("I"):  # 16 bits, which `convert` would clip.
                    shades = (np.asarray(image) >> 8).astype(np.uint8)
                    return shades, np.ones(shades.shape, bool)
                colours = np.asarray(image.convert("RGBA"))
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, ValueError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or no image"
        raise InputError(f"its image {path} cannot be read: {cause}") from error
    return (colours[..., :3].sum(axis=-1, dtype=np.uint16) + 1) // 3, colours[..., 3] == 255
