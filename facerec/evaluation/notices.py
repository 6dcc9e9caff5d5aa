"""All that a reader must know before trusting a figure: what was left out, copied or leaked."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from facerec.evaluation.corpus import Corpus
from facerec.evaluation.protocols import Indices
from facerec.evaluation.sweep import Sweep
from facerec.recognizer import Recognizer

_EXAMPLES = 3


@dataclass
class Notices:
    """`warnings` are sentences with a few examples; `details` lists every case, by its kind."""

    warnings: list[str] = field(default_factory=list)
    details: dict[str, list[Mapping[str, object]]] = field(default_factory=dict)

    def add(
        self, kind: str, what: str, cases: Sequence[Mapping[str, object]], example: str = "{name}"
    ) -> None:
        """Report `cases`, if there are any. `example` is a format string for one of them."""
        if cases:
            self.details.setdefault(kind, []).extend(cases)
            shown = ", ".join(example.format_map(case) for case in cases[:_EXAMPLES])
            more = f" and {len(cases) - _EXAMPLES:,} more" if len(cases) > _EXAMPLES else ""
            self.warnings.append(f"{what} ({len(cases):,}): {shown}{more}")

    def add_people(self, kind: str, what: str, names: Iterable[str]) -> None:
        self.add(kind, what, [{"name": name} for name in dict.fromkeys(names)])

    def add_failures(self, corpus: Corpus) -> None:
        def cases(images: Indices) -> list[Mapping[str, object]]:
            return [
                {"path": corpus.samples[image].path, "reason": str(corpus.photos[image].problem)}
                for image in images.tolist()
            ]

        self.add(
            "no_face",
            "images with no face to use, which enrol nobody and are errors when probed",
            cases(np.flatnonzero(corpus.readable & ~corpus.found)),
            "{path}",
        )
        if unreadable := cases(np.flatnonzero(~corpus.readable)):
            self.details["unreadable"] = unreadable
            self.warnings.append(f"unreadable images were left out ({len(unreadable):,})")

    def add_copies(self, what: str, corpus: Corpus, copies: Indices) -> None:
        cases = [
            {
                "path": corpus.samples[copy].path,
                "name": corpus.name_of(copy),
                "same_as": corpus.samples[original].path,
                "same_as_name": corpus.name_of(original),
            }
            for copy, original in zip(copies, corpus.originals[copies], strict=True)
        ]
        self.add("identical_images", what, cases, "{path} = {same_as}")

    def add_known_people(self, corpus: Corpus, recognizers: Sequence[Recognizer]) -> None:
        self.add_people(
            "known_to_general_model",
            "people whom the general model was trained on, so that its results are optimistic",
            (name for recognizer in recognizers for name in recognizer.trained_on(corpus.names)),
        )

    def add_sweep_gaps(self, sweep: Sweep, label: str, reached: Sequence[Container[float]]) -> None:
        """Say why values are missing, unless they are only the far end of the default ones."""
        missing = [value for value in sweep.points if any(value not in own for own in reached)]
        if missing and sweep.over == "information":
            self.warnings.append(f"{label} has no share of the variance to sweep; try components")
        elif missing and (sweep.values is not None or missing == sweep.points):
            self.warnings.append(f"the sweep of {label} stops short: it lacks {missing[0]} axes")
