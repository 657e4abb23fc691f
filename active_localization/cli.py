"""`active-localization COMMAND`."""

import importlib
import io
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence

from active_localization.commands.console import complain
from active_localization.configuration.missing import what_is_needed
from audition_core.errors import InputError

COMMANDS = {  # By their folder in `commands`.
    "mobile": ("sim", "robot", "view", "devices", "calibrate", "bearing", "locate", "train"),
    "field": ("doa", "survey", "arrays"),
    "measuring": ("evaluate", "bench", "soak"),
}


def parser() -> ArgumentParser:
    """The command line's grammar, gathered from the modules in `commands`."""
    top = ArgumentParser(prog="active-localization", description="Tells where a sound is.")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for folder, name in ((key, each) for key, names in COMMANDS.items() for each in names):
        module = importlib.import_module(f"active_localization.commands.{folder}.{name}")
        description = f"{module.SUMMARY[0].upper()}{module.SUMMARY[1:]}."
        command = commands.add_parser(name, help=module.SUMMARY, description=description)
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print results as JSON")
        command.set_defaults(run=module.run)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Unusable input exits 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Redirected on Windows, it has no λ or σ.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = parser().parse_args(argv)
    for variable in "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS":  # The matrices are small.
        os.environ.setdefault(variable, "1")
    try:
        status = int(arguments.run(arguments))
        sys.stdout.flush()
        return status
    except InputError as error:
        message = str(error)
    except ModuleNotFoundError as error:
        message = f"`{arguments.command}` {what_is_needed(error)}"
    except BrokenPipeError:  # As into `head`. Python would flush once more at its exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    complain(message)
    return 2
