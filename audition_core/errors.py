"""The error that a user can mend."""


class InputError(ValueError):
    """A file or setting is unusable. The message names it and the cause."""


class EmptyAudioError(InputError):
    """An audio file holds no samples."""
