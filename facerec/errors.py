"""The errors that facerec raises on purpose. Each message is one line, fit to show a user."""


class FacerecError(Exception):
    """Base of every error that bad input, rather than a bug, causes."""


class InputError(FacerecError, ValueError):
    """A parameter, array, table or folder cannot be used."""


class LimitError(InputError):
    """An input is past one of the documented limits."""


class ImageError(InputError):
    """One image cannot be used. The message is the reason; callers add which image it was."""


class NoSubjectError(ImageError):
    """A photo shows no face, or several of which none is clearly its subject."""


class ModelError(FacerecError):
    """A model, network or optional package is missing, damaged or of the wrong kind."""


class GalleryError(FacerecError):
    """A gallery cannot be opened, or refuses a change."""
