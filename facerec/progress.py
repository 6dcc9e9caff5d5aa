"""The one shape of `progress`, which is `tqdm`'s."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, TypeVar

Item = TypeVar("Item")

# Called as `progress(items, desc="Enrolling", total=12, unit="photo")` for each stage of the work,
# and yields the items. `total` is None where it is not known.
Progress: TypeAlias = Callable[..., Iterable[Any]]


def watched(
    items: Iterable[Item], progress: Progress | None, doing: str, unit: str, total: int | None
) -> Iterable[Item]:
    """The same items, passed through `progress` if there is one."""
    return items if progress is None else progress(items, desc=doing, total=total, unit=unit)
