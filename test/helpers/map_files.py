"""Maps, as Nav2's map saver writes them."""

import numpy as np
import yaml
from PIL import Image


def write_map(grid, path):
    shades = np.select([grid.free, grid.occupied], [254, 0], 205)
    Image.fromarray(shades[::-1].astype(np.uint8)).save(image := path.with_suffix(".pgm"))
    keys = {"image": image.name, "resolution": grid.resolution_m, "origin": grid.origin.tolist()}
    keys |= {"mode": "trinary", "negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}
    path.write_text(yaml.safe_dump(keys))
