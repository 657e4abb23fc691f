"""Loads the class that a setting names as `module:Class`, and checks that it fits."""

import inspect
import traceback
from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import Any

from audition_core.errors import InputError


def load_class(
    setting: str,
    target: str,
    constructor: type,
    protocol: type,
    optional: Sequence[type] = (),
) -> Any:
    """A class that is called as the protocol `constructor` is, and has the members of `protocol`.

    Those members of the `optional` protocols that it has must fit too.
    """
    try:
        kind = resolve_name(target)
    except (Exception, SystemExit) as error:  # Importing runs the module, which may do anything.
        raise InputError(f"{setting} {target}: {_import_fault(target, error)}") from error
    if not inspect.isclass(kind):
        raise InputError(f"{setting} {target}: is not a class")
    members = _members(protocol)
    members |= {n: m for each in optional for n, m in _members(each).items() if hasattr(kind, n)}
    faults = [
        _call_fault("its constructor", kind, vars(constructor)["__call__"], needs_self=False),
        *(_member_fault(kind, name, wanted) for name, wanted in members.items()),
    ]
    if any(faults):
        raise InputError(
            f"{setting} {target}: {'; '.join(filter(None, faults))}; see docs/reference/plugins.md"
        )
    return kind


def _import_fault(target: str, error: BaseException) -> str:
    module = target.partition(":")[0]
    if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
        return f"there is no module {error.name}; install it, or add its folder to PYTHONPATH"
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f" ({f.filename}, line {f.lineno})" for f in frames if f.name == "<module>"]
    return f"cannot be imported: {type(error).__name__}: {error}{''.join(lines[-1:])}"


def _members(protocol: type) -> dict[str, object]:
    """Its methods and properties, and None for each plain attribute."""
    members = {**dict.fromkeys(inspect.get_annotations(protocol)), **vars(protocol)}
    return {name: member for name, member in members.items() if not name.startswith("_")}


def _member_fault(kind: type, name: str, wanted: object) -> str:
    found = inspect.getattr_static(kind, name, wanted)
    if found is wanted:  # Absent, or the protocol's own empty one.
        return f"the class has no {name}"
    if isinstance(wanted, classmethod):
        return _call_fault(f"the class method {name}", getattr(kind, name), wanted.__func__, False)
    if inspect.isfunction(wanted):
        return _call_fault(name, getattr(kind, name), wanted, inspect.isfunction(found))
    return f"{name} must be an attribute or a property" if inspect.isfunction(found) else ""


def _call_fault(what: str, found: Any, wanted: Callable[..., object], needs_self: bool) -> str:
    """Arguments are passed by position, so their names are free."""
    names = list(inspect.signature(wanted).parameters)
    try:
        inspect.signature(found).bind(*names[not needs_self :])
    except (TypeError, ValueError):
        return f"{what} must take ({', '.join(names[1:])})"
    return ""
