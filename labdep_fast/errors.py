"""The exceptions and warnings that users are meant to see."""


class LabdepError(Exception):
    """A problem that the user can fix. The message is one line that names the cause."""


class InputError(LabdepError, ValueError):
    """A file, text or argument that cannot be used as it is."""


class MissingExtraError(LabdepError, ImportError):
    """An optional dependency is needed and not installed."""


class LabdepWarning(UserWarning):
    """The result stands, but may not be what the user expects."""
