"""Identical USB cards, in a tree like Linux's, with PortAudio's list given."""

import threading
import time

import pytest

from audition_core.audio import portaudio, usb_ports
from audition_core.audio.devices import TwinError, choose, list_inputs
from audition_core.audio.sources import from_device
from audition_core.errors import DeviceError

LEFT, RIGHT = "usb-0000:00:14.0-2", "usb-0000:00:14.0-2.1"


@pytest.fixture
def plug(tmp_path_factory, monkeypatch):
    """Takes the ports' chains in the order of the cards' numbers, from 1."""

    def plugged(*chains, busy=(), models=("0018", "0018")):
        root, infos = tmp_path_factory.mktemp("sys"), []
        (root / "card0").mkdir()
        (root / "card0/device").symlink_to(root)  # Not on USB.
        for card, (chain, model) in enumerate(zip(chains, models, strict=False), 1):
            hub = "3-2/" * ("." in chain)
            device = root / f"0000:00:14.0/usb3/{hub}3-{chain}"
            (interface := device / f"3-{chain}:1.0").mkdir(parents=True)
            for name, text in ("devpath", chain), ("idVendor", "2886"), ("idProduct", model):
                (device / name).write_text(f"{text}\n")
            (root / f"card{card}").mkdir()
            (root / f"card{card}/device").symlink_to(interface)
            info = {"name": f"Array {model}: USB Audio (hw:{card},0)", "max_input_channels": 6}
            infos += [info | {"default_samplerate": 16_000}] * (chain not in busy)
        monkeypatch.setattr(usb_ports, "CARDS", root)
        monkeypatch.setattr(portaudio, "query_devices", lambda: (infos, -1))
        return list_inputs()

    return plugged


def test_a_port_finds_its_card_whatever_its_number(plug):
    assert "hw:1" in choose(plug("2", "2.1"), LEFT).name
    assert "hw:2" in choose(plug("2.1", "2"), LEFT).name
    with pytest.raises(DeviceError, match=f"no input matches.* at {RIGHT}"):
        choose(plug("2.1"), LEFT)


@pytest.mark.parametrize("name", ["array", "hw:1", "Array 0018: USB Audio (hw:2,0)"])
@pytest.mark.parametrize("busy", [(), ("2.1",)])
def test_a_name_does_not_tell_twins_apart_even_if_one_is_in_use(plug, name, busy):
    with pytest.raises(TwinError, match=f"{LEFT}, {RIGHT}"):
        choose(plug("2", "2.1", busy=busy), name)


def test_other_models_are_still_found_by_name(plug):
    devices = plug("2", "2.1", models=("0018", "0007"))
    assert choose(devices, "Array 0007: USB Audio (hw:1,0)").port == RIGHT


def test_unplugging_one_twin_does_not_make_the_name_mean_the_other(plug):
    plug("2", "2.1")
    source = from_device("array", [0, 1], 0, 0, time.time, threading.Event())
    assert "could be swapped" in next(source)
    plug("2.1")
    assert list(source) == []
