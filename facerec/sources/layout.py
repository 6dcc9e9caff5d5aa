"""What a user can tell about a manifest."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ManifestLayout:
    """How to read a manifest, where it does not make that clear.

    Parameters
    ----------
    columns : headings for its first columns, in place of any that it has. Several headed "name"
        are joined, one headed "-" is left out, and further ones are only kept.
    encoding : its code page, such as "cp1250", if it is not in Unicode.
    named : False if the names are of no use, so that a doubt about them stops nothing.
    """

    columns: Sequence[str] = ()
    encoding: str | None = None
    named: bool = True
