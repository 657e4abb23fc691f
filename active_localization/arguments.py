"""The command line's grammar. It imports nothing heavy, so that --help is quick."""

from argparse import ArgumentParser
from pathlib import Path

from active_localization.configuration.presets import PRESETS
from active_localization.configuration.profiles import PROFILES

DATA_VARIABLE = "ACTIVE_LOCALIZATION_DATA"
SUITES = ("standard", "sweeps", "measured", "robot", "paper", "arrays")
_HEAD = "SOFA, CIPIC .mat, .npz, sphere:METRES or pair:METRES (default: MIT KEMAR)"


def parser() -> ArgumentParser:
    """A flag whose `dest` is the name of a setting sets that setting."""
    top = ArgumentParser(prog="active-localization", description="Tells where a sound is.")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_arguments in (
        ("sim", "run the ROS graph with a simulated robot", _sim),
        ("robot", "run the ROS graph on a real base", _robot),
        ("devices", "list the audio inputs and show their levels", _devices),
        ("calibrate", "learn the robot's head from a loudspeaker a metre ahead", _calibrate),
        ("bearing", "give the direction of the main source in binaural files", _bearing),
        ("locate", "give a source's position from a recorded drive", _locate),
        ("doa", "give the directions of the sources in array recordings", _doa),
        ("survey", "map who sang where, from the recordings of several arrays", _survey),
        ("arrays", "run the ROS graph of a site with fixed arrays", _arrays),
        ("train", "make the paper's regression model for a head", _train),
        ("evaluate", "make the accuracy tables", _evaluate),
        ("bench", "measure the speed of each part beside its peer", _bench),
        ("soak", "run the ROS graph for long, with lost messages and restarted nodes", _soak),
    ):
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        add_arguments(command)
        command.add_argument("--json", action="store_true", help="print results as JSON")
    return top


def _settings(command: ArgumentParser, head: bool = True) -> None:
    if head:
        command.add_argument("--head", metavar="FILE", help=_HEAD)
    command.add_argument("--config", type=Path, metavar="YAML", help="a file of settings")
    command.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any setting; may be repeated",
    )


def _preset(command: ArgumentParser) -> None:
    command.add_argument("--preset", choices=PRESETS, default="default", help="whose method to use")


def _estimation(command: ArgumentParser) -> None:
    _preset(command)
    command.add_argument(
        "--model", metavar="FILE", help="a model from `train`, for the paper's presets"
    )
    command.add_argument(
        "--seed", type=int, metavar="N", help="chooses all that is random (default: 0)"
    )
    _settings(command)


def _sim(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "--t60",
        dest="t60_s",
        type=float,
        metavar="S",
        help="reverberation time, 0 to 1 (default: 0.5)",
    )
    add(
        "--duration",
        dest="duration_s",
        type=float,
        metavar="S",
        help="simulated time; 0 for no end (default: 60)",
    )
    add(
        "--fast",
        dest="lockstep",
        action="store_true",
        default=None,
        help="run in lock-step, not in real time",
    )
    add("--out", metavar="DIR", help="leave the result, pictures and the recording here")
    add("--overwrite", action="store_true", default=None, help="replace an earlier run in DIR")
    add(
        "--sounds",
        metavar="PATH",
        help="an audio file or a folder of them (default: bundled speech)",
    )
    add(
        "--true-head",
        metavar="FILE",
        help="the head that the simulator hears with (default: MIT KEMAR)",
    )
    add(
        "--goal",
        dest="goal_xy",
        type=float,
        nargs=2,
        metavar=("X", "Y"),
        help="drive here, in metres ahead and to the left",
    )
    add(
        "--lambda",
        dest="goal_weight",
        type=float,
        metavar="L",
        help="0 only listens, 1 only travels (default: 0.25)",
    )
    add("--namespace", help="for all topics (default: sim, or sim_2 and so on if that is in use)")
    _estimation(command)


def _base(command: ArgumentParser, required: bool) -> None:
    add = command.add_argument
    add("--profile", choices=PROFILES, required=required, help="the base")
    source = command.add_mutually_exclusive_group()
    source.add_argument("--device", metavar="NAME", help="the audio input (default: the system's)")
    source.add_argument("--wav", metavar="FILE", help="play this in place of the microphones")
    add("--channels", metavar="L,R", help="the ears' channels (default: 0,1)")
    add("--namespace", default="", help="the base's namespace")


def _robot(command: ArgumentParser) -> None:
    _base(command, required=True)
    command.add_argument(
        "--listen-only", action="store_true", default=None, help="never command the base"
    )
    _estimation(command)


def _poses(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--poses", type=Path, metavar="CSV", help="for EARS: time,x,y,yaw in s, m and rad, or TUM")
    add(
        "--audio-start",
        metavar="TIME",
        help="when EARS begins on the poses' clock: seconds, or ISO 8601 (default: 0)",
    )


def _calibrate(command: ArgumentParser) -> None:
    add = command.add_argument
    add("recording", type=Path, nargs="?", metavar="EARS|BAG", help="use this, and do not drive")
    _poses(command)
    _base(command, required=False)
    add(
        "--out",
        dest="head_file",
        type=Path,
        default=Path("head.npz"),
        metavar="FILE",
        help="(default: head.npz)",
    )
    add("--overwrite", action="store_true", help="replace FILE and its plot")
    _settings(command)


def _devices(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "--device",
        default="",
        metavar="NAME",
        help="the input to listen to (default: the system's)",
    )
    add("--channels", default="0,1", metavar="L,R", help="the ears' channels (default: 0,1)")
    add("--seconds", type=float, default=5.0, metavar="S", help="0 only lists (default: 5)")


def _bearing(command: ArgumentParser) -> None:
    command.add_argument(
        "files", type=Path, nargs="+", metavar="FILE", help="two channels, left ear first"
    )
    _settings(command)


def _locate(command: ArgumentParser) -> None:
    command.add_argument(
        "recording", type=Path, metavar="EARS|BAG", help="binaural audio, or a ROS 2 bag"
    )
    _poses(command)
    command.add_argument("--namespace", default="", help="the robot's, if a bag holds several")
    _estimation(command)


def _doa(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "files",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="a channel for each microphone; or ODAS's .json, or a HARKBird result folder",
    )
    add("--mics", type=Path, metavar="FILE", help="x,y,z in metres, or HARK's XML or zip")
    add(
        "--channels",
        dest="array_channels",
        default="",
        metavar="LIST",
        help="the microphones' channels from 0, such as 1-4 (default: all)",
    )
    _settings(command, head=False)


def _survey(command: ArgumentParser) -> None:
    add, site = command.add_argument, command.add_mutually_exclusive_group(required=True)
    site.add_argument("site_file", type=Path, nargs="?", metavar="SITE.yaml", help="the arrays")
    site.add_argument("--example", action="store_true", help="simulate a site, and survey that")
    add(
        "--out",
        dest="folder",
        type=Path,
        default=Path("survey"),
        metavar="DIR",
        help="resumed if a run was stopped there (default: survey)",
    )
    add("--overwrite", action="store_true", help="replace the results in DIR")
    _preset(command)
    add("--jobs", type=int, default=0, metavar="N", help="processes (default: the cores, up to 4)")
    _settings(command, head=False)


def _arrays(command: ArgumentParser) -> None:
    add = command.add_argument
    add("site", nargs="?", metavar="SITE.yaml", help="the arrays (default: a simulated site)")
    add("--run-here", metavar="NAMES", help="such as a,multi_array (default: all)")
    add("--duration", dest="seconds", type=float, default=0, metavar="S", help="(default: no end)")
    add("--namespace", default="", help="for all topics (default: none, or sim if simulated)")
    _preset(command)
    _settings(command, head=False)


def _train(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "--out", type=Path, default=Path("model.json"), metavar="FILE", help="(default: model.json)"
    )
    add("--overwrite", action="store_true", help="replace FILE")
    add("--head", default="", metavar="FILE", help=_HEAD)
    add(
        "--t60",
        type=float,
        nargs="+",
        default=[0, 0.25, 0.5, 0.75],
        metavar="S",
        help="the rooms (default: the paper's four)",
    )
    add("--seed", type=int, default=0, metavar="N", help="chooses the noise (default: 0)")


def _evaluate(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--suite", choices=SUITES, nargs="+", action="extend", help="(default: all)")
    add(
        "--runs",
        type=int,
        metavar="N",
        help="runs a cell (default: 50; 2 to 15 in the slower suites)",
    )
    add(
        "--data",
        type=Path,
        metavar="DIR",
        help=f"the public recordings (default: ${DATA_VARIABLE})",
    )
    add(
        "--out",
        type=Path,
        default=Path("evaluation"),
        metavar="DIR",
        help="resumed if it holds runs (default: evaluation)",
    )
    add("--overwrite", action="store_true", help="discard the runs in DIR")
    add("--seed", type=int, default=0, metavar="N", help="of the first run (default: 0)")
    add("--jobs", type=int, default=0, metavar="N", help="processes (default: one for each core)")
    add(
        "--dask",
        metavar="ADDRESS",
        help="run on the Dask cluster with this scheduler, such as tcp://host:8786",
    )


def _bench(command: ArgumentParser) -> None:
    command.add_argument(
        "names", nargs="*", metavar="NAME", help="the benchmarks to run (default: all)"
    )


def _soak(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "--duration",
        type=float,
        default=3600.0,
        metavar="S",
        help="simulated time (default: 3600)",
    )
    add("--seed", type=int, default=0, metavar="N", help="chooses all that is random (default: 0)")
