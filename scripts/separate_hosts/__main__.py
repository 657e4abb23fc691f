"""Three arrays and multi_array on four hosts, with lost packets and a pulled cable.

Run `python scripts/separate_hosts` as root, with iproute2 and iptables. See docs/field/arrays.md.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from network import Network
from scoring import accuracy, errors_m, table, tally

from audition_core.files.outputs import atomic
from sim_bridge.site.files import write_site
from sim_bridge.site.layout import MICROPHONES_M, NAMES, RATE_HZ
from sim_bridge.site.scene import SiteScene
from sim_bridge.site.settings import SiteSceneSettings

HOSTS = (*NAMES, "hub")
# The cut outlasts Fast DDS's lease of 20 s, so that the hosts must discover each other again.
PHASES_S = {"No loss": 18, "5% loss": 18, "5% loss, c cut off": 24, "5% loss, c back": 20}
SETTLING_S = 3
AUDIO_KBIT_S = len(MICROPHONES_M) * RATE_HZ * 32 / 1000
ENVIRONMENT = {
    "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4",  # Shared memory would bypass the network.
    "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
}


@dataclass(frozen=True)
class Phase:
    """Its times count from the site's zero."""

    name: str
    from_s: float
    to_s: float
    kbit_s: list[float]


def start_hosts(network: Network, folder: Path, stack: ExitStack) -> float:
    """Give the time at which they begin to play."""
    processes = []
    for host in HOSTS:
        command = [sys.executable, str(Path(__file__).with_name("host.py")), str(folder), host]
        process = subprocess.Popen(network.on(host, command), env=os.environ | ENVIRONMENT)
        processes.append(stack.enter_context(process))
        stack.callback(process.terminate)
    while not all((folder / f"{host}.ready").exists() for host in HOSTS):
        if any(process.poll() is not None for process in processes):
            sys.exit("a host did not start")
        time.sleep(0.1)
    zero_s = time.time()
    with atomic(folder / "zero") as path:
        path.write_text(repr(zero_s))
    return zero_s


def disturb(network: Network, zero_s: float) -> list[Phase]:
    """Go through the phases in real time."""
    changes: list[Callable[[], None]] = [
        lambda: None,
        lambda: network.lose(0.05),
        lambda: network.plug("c", connected=False),
        lambda: network.plug("c", connected=True),
    ]
    phases, due_s = [], SETTLING_S
    time.sleep(SETTLING_S)
    for change, (name, duration_s) in zip(changes, PHASES_S.items(), strict=True):
        change()
        from_s, before, due_s = time.time() - zero_s, network.sent_bytes(), due_s + duration_s
        time.sleep(max(zero_s + due_s - time.time(), 0))
        to_s, after = time.time() - zero_s, network.sent_bytes()
        kbit_s = [(after[n] - before[n]) * 8e-3 / (to_s - from_s) for n in NAMES]
        phases.append(Phase(name, from_s, to_s, kbit_s))
    time.sleep(SETTLING_S)
    return phases


def report(notes: Path, scene: SiteScene, phases: list[Phase], zero_s: float) -> list[str]:
    """Print the figures, and give what is wrong with them."""
    with np.load(notes) as file:
        steps, rows, published_s = file["steps"], file["rows"], file["published_s"] - zero_s
    arrays, stamps_s, arrivals_s = (steps.reshape(-1, 3) - [0, zero_s, zero_s]).T
    rows["start_s"] -= zero_s
    rows["end_s"] -= zero_s
    songs = scene.songs_before(phases[-1].to_s + SETTLING_S)
    starts_s = np.array([song.start_s for song in songs])
    hits = np.isfinite(errors_m(rows, songs))
    delays_s = np.where(hits, published_s[:, None], np.inf).min(axis=0, initial=np.inf) - starts_s

    lines, faults = [], []
    for phase in phases:
        found, errors = tally(rows, songs, phase.from_s, phase.to_s)
        own_s = delays_s[(phase.from_s <= starts_s) & (starts_s < phase.to_s)][found]
        delay = f"{np.median(own_s):.1f}, {own_s.max():.1f} s" if found.any() else ""
        sent = (phase.from_s <= stamps_s) & (stamps_s < phase.to_s)
        shares = np.bincount(arrays[sent].astype(int), minlength=3) / (phase.to_s - phase.from_s)
        lines.append(
            {
                "Phase": phase.name,
                **accuracy(found, errors),
                "Delay: median, worst": delay,
                "`doa` received: a, b, c": ", ".join(f"{share / 10:.0%}" for share in shares),
                "kbit/s sent: a, b, c": ", ".join(f"{rate:.0f}" for rate in phase.kbit_s),
            }
        )
        if not found.any():
            faults.append(f"no song was found in the phase {phase.name!r}")
        if max(phase.kbit_s) > AUDIO_KBIT_S / 10:
            faults.append(f"audio has crossed the network in the phase {phase.name!r}")
    print(table(lines), f"\nAn array's audio is {AUDIO_KBIT_S:.0f} kbit/s.", sep="\n")

    cut, back_s = phases[2], phases[3].from_s
    if np.any((arrays == 2) & (arrivals_s > cut.from_s + 1) & (arrivals_s < cut.to_s)):
        faults.append("c was heard while it was cut off, so DDS has bypassed the network")
    for what, times_s in {
        "c's directions": arrivals_s[arrays == 2],
        "A song placed by all three arrays": published_s[hits.any(axis=1) & (rows["arrays"] == 3)],
    }.items():
        if (times_s > back_s).any():
            print(f"{what} came {times_s[times_s > back_s][0] - back_s:.1f} s after the cable.")
        else:
            faults.append(f"{what} did not come back")
    return faults


def main() -> None:
    """Exit with 1 if the run does not show what it should."""
    parser = argparse.ArgumentParser("separate_hosts", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the simulated site")
    seed = parser.parse_args().seed
    if os.geteuid() or not (shutil.which("ip") and shutil.which("iptables")):
        parser.error("needs root, iproute2 and iptables")
    for number in signal.SIGTERM, signal.SIGHUP:  # So that the namespaces are removed.
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    scene = SiteScene(
        SiteSceneSettings(site_seed=seed, birds=3, trees_ha=0, wind_m_s=0, housing_error_deg=0)
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_site(scene, folder, sum(PHASES_S.values()) + 2 * SETTLING_S + 2)
        with ExitStack() as stack:
            network = Network(HOSTS, stack)
            zero_s = start_hosts(network, folder, stack)
            phases = disturb(network, zero_s)
        sys.exit("\n".join(report(folder / "hub.npz", scene, phases, zero_s)) or 0)


if __name__ == "__main__":
    main()
