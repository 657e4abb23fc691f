"""The graph of a site with fixed arrays."""

import atexit
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from active_localization.configuration.nodes import ARRAY, MULTI_ARRAY, SIM_SITE
from active_localization.configuration.settings import SiteGraphSettings
from active_localization.graph.description import (
    PACKAGE,
    SIM_REMAPPINGS,
    NodeSpec,
    claim_sim_namespace,
    require_name,
)
from array_triangulation.settings import ArrayNodeSettings, LiveSiteSettings
from array_triangulation.site_file.live import live_array, live_site, require_distinct_devices
from audition_core.errors import InputError
from audition_core.files import user_path
from audition_core.settings import require_known
from sim_bridge.site.files import write_layout


def site_graph(values: Mapping[str, Any], namespace: str) -> list[NodeSpec]:
    """The nodes that this machine runs. Without a site file, the site is simulated."""
    simulated = not values.get("site")
    if simulated:
        folder = Path(tempfile.mkdtemp(prefix=PACKAGE))
        atexit.register(shutil.rmtree, folder)
        write_layout(folder / "site.yaml", folder / "mics.csv")
        values, namespace = {**values, "site": folder / "site.yaml"}, claim_sim_namespace(namespace)
    elif namespace.strip("/"):
        require_name(namespace, "namespace")
    values = {**values, "site": str(user_path(values["site"]).resolve())}
    site = live_site(LiveSiteSettings.pick(values))
    if MULTI_ARRAY.name in site.names:  # run_here could not tell the two apart.
        raise InputError(f"{site.path}: no array may be named {MULTI_ARRAY.name}")
    everything = [MULTI_ARRAY.name, *(e["name"] for e in site.entries if "mics" in e)]
    here = re.findall(r"[^\s,]+", SiteGraphSettings.pick(values).run_here) or everything
    remappings, graph, arrays = SIM_REMAPPINGS if simulated else [], [], []
    for name in dict.fromkeys(here):
        require_known(name, [MULTI_ARRAY.name, *site.names], "name in run_here:")
        if name == MULTI_ARRAY.name:
            graph.append(NodeSpec.of(MULTI_ARRAY, namespace, values, remappings))
        else:
            own = {**values, "array": name}
            arrays.append(live_array(ArrayNodeSettings.pick(own)))
            graph.append(
                NodeSpec.of(ARRAY, namespace, own, [("__node", f"array_{name}"), *remappings])
            )
    require_distinct_devices(arrays)
    return graph + [NodeSpec.of(SIM_SITE, namespace, values, remappings)] * simulated
