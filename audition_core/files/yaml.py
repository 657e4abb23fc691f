"""YAML files of settings, as people type them."""

from pathlib import Path
from typing import Any, ClassVar

import yaml

from audition_core.errors import InputError

_LARGEST_MB = 1


class _Loader(yaml.SafeLoader):
    """PyYAML would let the later of two equal names win without a word."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        mapping, seen = super().compose_mapping_node(anchor), set()
        for key, _ in mapping.value:
            name = str(key.value).strip().lower()
            if name in seen and name != "<<":
                problem = f"{key.value} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(name)
        return mapping


class _TextLoader(_Loader):
    """Takes no value for a number, a date or a truth, so that a name may be `no` or `007`."""

    yaml_implicit_resolvers: ClassVar = {"<": _Loader.yaml_implicit_resolvers["<"]}  # type: ignore[misc]


def read_yaml(path: Path, *, as_text: bool = False) -> Any:
    """The content, or `None` for an empty file. Errors are for the caller to put a name to."""
    with path.open("rb") as file:
        text = file.read(_LARGEST_MB * 10**6 + 1)
    if len(text) > _LARGEST_MB * 10**6:
        raise InputError(f"is larger than {_LARGEST_MB} MB, which no file of settings is")
    try:
        return yaml.load(text, _TextLoader if as_text else _Loader)
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{place}{error.problem}") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"not readable as YAML: {str(error).splitlines()[0]}") from error
