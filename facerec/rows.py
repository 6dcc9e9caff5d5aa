"""Results as rows of plain values, so that every front end gives the same.

Each result has a method `row` or `rows`, which returns dictionaries by field name.
"""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

Row: TypeAlias = dict[str, Any]


def json_safe(value: object) -> object:
    """A row, or any part of one, with None for NaN and infinity, which JSON lacks."""
    if isinstance(value, Mapping):
        return {key: json_safe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_safe(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
