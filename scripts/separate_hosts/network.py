"""Hosts as network namespaces on one bridge, which is in a namespace too: no route leads out."""

import json
import os
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack

_SWITCH = "switch"


class Network:
    """Each host has `eth0`, whose other end is the switch's `to_<host>`. `stack` removes it all."""

    def __init__(self, hosts: Sequence[str], stack: ExitStack) -> None:
        self._hosts = hosts
        for name in _SWITCH, *hosts:
            subprocess.run(["ip", "netns", "add", _namespace(name)], check=True)
            stack.callback(subprocess.run, ["ip", "netns", "delete", _namespace(name)], check=False)
        self._run(_SWITCH, "ip link add name bridge0 up type bridge mcast_snooping 0")
        for number, host in enumerate(hosts, start=1):
            peer = f"peer name eth0 netns {_namespace(host)}"
            self._run(_SWITCH, f"ip link add name to_{host} up master bridge0 type veth {peer}")
            self._run(host, f"ip address add 192.0.2.{number}/24 dev eth0")
            self._run(host, "ip link set dev lo up")
            self._run(host, "ip link set dev eth0 up")
            self._run(host, "ip route add 224.0.0.0/4 dev eth0")  # For DDS's discovery.

    def on(self, host: str, command: Sequence[str]) -> list[str]:
        """The command line that runs `command` there."""
        return ["ip", "netns", "exec", _namespace(host), *command]

    def lose(self, share: float) -> None:
        """Drop this share of the packets that reach each host, from now on."""
        # Not every kernel has netem. PREROUTING sees each fragment, as a lossy link does.
        rule = f"PREROUTING -i eth0 -m statistic --mode random --probability {share} -j DROP"
        for host in self._hosts:
            self._run(host, f"iptables -t raw -A {rule}")

    def plug(self, host: str, *, connected: bool) -> None:
        """Pull the host's cable, or put it back."""
        self._run(_SWITCH, f"ip link set dev to_{host} {'up' if connected else 'down'}")

    def sent_bytes(self) -> dict[str, int]:
        """What the switch has had from each host, with Ethernet's headers."""
        links = json.loads(self._run(_SWITCH, "ip -json -statistics link"))
        counts = {link["ifname"]: link["stats64"]["rx"]["bytes"] for link in links}
        return {host: counts[f"to_{host}"] for host in self._hosts}

    def _run(self, host: str, command: str) -> str:
        return subprocess.check_output(self.on(host, command.split()), text=True)


def _namespace(host: str) -> str:
    return f"arrays-{os.getpid()}-{host}"
