"""The array type of the project. Docstrings give shapes and units."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
