"""An array's geometry, for the Python API. The robot shares it, so it is defined in the core."""

from audition_core.microphones import Microphones

__all__ = ["Microphones"]
