"""The error that a user can mend."""


class InputError(ValueError):
    """A file or setting is unusable. The message names it and the cause."""


class InputWarning(UserWarning):
    """A part of the input was left out. The message says which, and why."""


class NoAudioError(InputError):
    """An audio file is empty or damaged, as a recorder leaves it when its battery ends."""


class DeviceError(InputError):
    """An audio input is absent, or has stopped. It may come back."""
