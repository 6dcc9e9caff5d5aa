"""Checks of parameters that several packages take."""

from collections.abc import Collection
from numbers import Integral

from facerec.errors import InputError


def check_count(name: str, value: object, least: int = 1) -> None:
    """Refuse a parameter that is not a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, got {value!r}")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse a parameter that is none of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, got {value!r}")
