"""Tell what each column of a manifest holds, by its heading."""

import re

from facerec.errors import InputError
from facerec.files.tables import Row, parse_number
from facerec.names import name_key
from facerec.sources.layout import ManifestLayout

# Patterns for headings as `key` gives them. Where a table has several, the earliest here wins.
PATHS = ("path", "(file|image|img|photo)path", "file(name)?", "image(file|name)?|img|photo|picture")
_PEOPLE = "person|student|pupil|employee|member|participant|patient|guest|user"
# In a school's list, `class` and `subject` are not the person, so they come after all that are.
_NAMES = (
    "name", "fullname", f"({_PEOPLE})name", _PEOPLE, "identity", "label", f"({_PEOPLE})id",
    "subject", "subjectid", "class", "classid", "target",
)  # fmt: skip
# What else can tell namesakes apart.
_IDENTIFIER = re.compile(
    rf"({_PEOPLE}|staff|badge|roll|subject)?(id|no|nr|number|code)|identity|.*(mail|birth|dob).*"
    rf"|(?!file|im|photo|pic|folder|cam|class|group|team|event|session).*(name|nom|apellido).*"
)
_ORIGIN = {"x": "x|left|xmin|minx|x1", "y": "y|top|ymin|miny|y1"}
_CORNER = {"xmax": "right|xmax|maxx|x2", "ymax": "bottom|ymax|maxy|y2"}
_SIZE = {"width": "width|w", "height": "height|h"}
_PLACE = re.compile(r"\b(c?[xy]\d?|[xy](min|max|cent\w+)|left|top|b?box\w*|rect\w*|roi)\b")


def roles_of(
    header: list[str], row: list[str], files: list[int], layout: ManifestLayout
) -> dict[int, str]:
    """The columns that are understood, each with its heading in `--columns`.

    The path comes first, and a name's parts and a box's sides are in their order. `files` are the
    columns that hold files, and `row` is the first.
    """
    keys = dict(enumerate(map(key, layout.columns or header)))

    def headed(*patterns: str) -> list[int]:
        return [at for each in patterns for at in keys if re.fullmatch(each, keys[at])]

    paths = headed(*PATHS) or ([] if layout.columns else files)
    if not paths:
        raise InputError("no column is headed `path`")
    roles = {(path := next((at for at in paths if at in files), paths[0])): "path"}
    del keys[path]
    first = headed("(first|given|fore)name") or headed("name")
    last = headed("(last|family|sur)name")
    whole = next(filter(None, map(headed, _NAMES)), [])
    parts = [] if not layout.named else first + last if first and last else whole
    if len(parts) > (2 if first and last else 1) and not layout.columns:
        raise InputError(f"the name may be in {[header[at] for at in parts]}; see --columns")
    roles |= dict.fromkeys(parts, "name")
    # Beside corners, a width and a height are the image's.
    for sides in (_ORIGIN | _CORNER, _ORIGIN | _SIZE):
        found = [headed(rf"(face|b?box)?({side})(px|pixels?)?") for side in sides.values()]
        if all(len(columns) == 1 for columns in found):
            return roles | {at: role for [at], role in zip(found, sides, strict=True)}
    numbers = [None if at in roles else parse_number(cell) for at, cell in enumerate(row)]
    for at in keys:
        # Four numbers side by side may be a box under headings of any language.
        four = [n for n in numbers[at : at + 4] if n is not None and not layout.columns]
        words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", header[at]).lower()
        if _PLACE.search(words) or (len(four) == 4 and min(four[2:]) > 10):
            raise InputError(
                f"{header[at]!r} may place a face, but no box is understood; with --columns, head "
                "one x,y,width,height or xmin,ymin,xmax,ymax, in pixels, or leave it out"
            )
    return roles


def check_namesakes(
    header: list[str], roles: dict[int, str], rows: list[Row], names: list[str]
) -> None:
    """Refuse a name whose rows differ in a column that identifies people."""
    people = list(map(name_key, names))
    for at in (i for i, h in enumerate(header) if i not in roles and _IDENTIFIER.fullmatch(key(h))):
        cells = [name_key(row.cells[at]) for row in rows]
        counts = any(cells == [str(n + start) for n in range(len(cells))] for start in (0, 1))
        if counts and len(key(header[at])) <= 2 and 2 * len(set(people)) <= len(people):
            continue  # It numbers the rows, of which each person has several.
        first_rows: dict[str, int] = {}
        for row, (person, cell) in enumerate(zip(people, cells, strict=True)):
            if person and cell and cells[first := first_rows.setdefault(person, row)] != cell:
                one = [roles.get(column, "-") for column in range(len(header))]
                two = [*one[:at], "name", *one[at + 1 :]]
                raise InputError(
                    f"lines {rows[first].line} and {rows[row].line} both name {names[row]!r}, but "
                    f"differ in {header[at]!r}; say --columns {','.join(two)} for two people, or "
                    f"--columns {','.join(one)} for one"
                )


def key(heading: str) -> str:
    """A heading without case, spaces or punctuation."""
    return re.sub(r"[^\w%]|_", "", name_key(heading))
