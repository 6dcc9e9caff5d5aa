"""What an evaluation found, as objects and as plain data for JSON."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facerec.evaluation.corpus import Corpus
from facerec.evaluation.notices import Notices
from facerec.evaluation.protocols import Indices
from facerec.evaluation.trials import MISTAKES_KEPT, Mistake
from facerec.evaluation.variants import in_words, label_of, options_of
from facerec.files.folders import natural_key
from facerec.maths.metrics import Curve
from facerec.maths.uncertainty import Estimate, paired_test, proportion
from facerec.recognizer import Recognizer

Summary = dict[str, Any]

FALSE_ACCEPT_RATES = (0.001, 0.01, 0.1)


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Right or wrong, for each trial of every split, with what makes trials depend on each other.

    `images` and `people` have one entry for a probe, and two for a pair.
    """

    hits: NDArray[np.bool_]
    images: Indices
    people: Indices

    @cached_property
    def items(self) -> Indices:
        """The same number for every trial of the same image or pair."""
        by_trial = np.sort(self.images.reshape(len(self.images), -1))
        return np.unique(by_trial, axis=0, return_inverse=True)[1].ravel()

    def share(self, hits: NDArray[np.bool_] | None = None, among: Any = slice(None)) -> Estimate:
        """The share of right answers, or of other `hits` on the same trials."""
        hits = self.hits if hits is None else hits
        return proportion(hits[among], self.people[among], self.items[among])


@dataclass(frozen=True, eq=False)
class Result:
    """One method with one descriptor. Subclasses add what their kind of protocol measures."""

    recognizer: Recognizer
    corpus: Corpus
    describe_seconds: float

    @property
    def method(self) -> str:
        return self.recognizer.settings.method

    @property
    def features(self) -> str:
        return self.recognizer.settings.features

    @property
    def variant(self) -> Summary:
        """The options of its `Variant`, by name; empty for a gallery's settings."""
        return options_of(self.recognizer.settings)

    @property
    def label(self) -> str:
        """Such as "fisherfaces on texture"."""
        return label_of(self.method, self.features, self.variant)

    @cached_property
    def outcomes(self) -> Outcomes:
        """Right or wrong, for each trial of every split."""
        raise NotImplementedError

    @cached_property
    def roc(self) -> Curve | None:
        """None if there is no genuine or no impostor score."""
        raise NotImplementedError

    @cached_property
    def accuracy(self) -> Estimate:
        """Rank-1, or the share of pairs rightly decided."""
        return self.outcomes.share()

    @cached_property
    def mistakes(self) -> list[Mistake]:
        """The worst wrong answers, each probe once."""
        worst: dict[int, Mistake] = {}
        for mistake in sorted(self._mistakes(), key=lambda mistake: -mistake.severity):
            worst.setdefault(mistake.probe, mistake)
        return list(worst.values())[:MISTAKES_KEPT]

    def breakdown(self, column: str) -> list[Summary]:
        """Accuracy for each value of a manifest column. A pair may have two values."""
        cells = [sample.columns.get(column.lower(), "") for sample in self.corpus.samples]
        images = self.outcomes.images.reshape(len(self.outcomes.images), -1)
        trials = defaultdict(list)
        for trial, own in enumerate(images.tolist()):
            trials[" / ".join(sorted({cells[i] for i in own}))].append(trial)
        rows = []
        for value, among in trials.items():
            count = len(np.unique(self.outcomes.items[among]))
            share = self.outcomes.share(among=among)
            rows.append({"value": value, "count": count, **with_interval("accuracy", share)})
        return sorted(rows, key=lambda row: natural_key(row["value"]))

    def summary(self) -> Summary:
        """Its figures as plain data, as `facerec evaluate --json` prints them."""
        return {
            "method": self.method,
            "features": self.features,
            "variant": self.variant,
            **with_interval("accuracy", self.accuracy),
            "trials": len(self.outcomes.hits),
            "auc": self.roc and self.roc.auc,
            "eer": self.roc and self.roc.eer,
            "tar_at_far": self.roc and read_off(self.roc),
            "describe_seconds": self.describe_seconds,
        }

    def score_rows(self) -> Iterator[Summary]:
        """Every raw score, a row each."""
        raise NotImplementedError

    def _mistakes(self) -> Iterator[Mistake]:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The results of every method on the same splits, and all that a reader should be told.

    `training` is the images on the data set's side, as opposed to fixed probes and strangers.
    """

    results: Sequence[Result]
    corpus: Corpus
    protocol: Summary
    training: Indices
    by: Sequence[str]
    notices: Notices

    def comparisons(self) -> list[Summary]:
        """A paired test of each two results; the p-values are not corrected for their number."""
        rows = []
        for first, second in combinations(self.results, 2):
            trials = first.outcomes
            lead, p_value = paired_test(
                trials.hits, second.outcomes.hits, trials.people, trials.items
            )
            rows.append(
                {"first": first.label, "second": second.label}
                | with_interval("difference", lead)
                | {"p_value": p_value}
            )
        return rows

    def summary(self) -> Summary:
        """What `facerec evaluate --json` prints."""
        return {
            "results": [
                result.summary() | {"by": {column: result.breakdown(column) for column in self.by}}
                for result in self.results
            ],
            "comparisons": self.comparisons(),
            "protocol": self.protocol,
            "warnings": self.notices.warnings,
            **self.notices.details,
        }

    def score_rows(self) -> Iterator[Summary]:
        """Every raw score of every result, a row each. A missing score is None."""
        has_variants = any(result.variant for result in self.results)
        for result in self.results:
            system = {"method": result.method, "features": result.features}
            variant = {"variant": in_words(result.variant)} if has_variants else {}
            yield from (system | row | variant for row in result.score_rows())


def with_interval(name: str, estimate: Estimate) -> Summary:
    return {name: estimate.value, "interval": [estimate.low, estimate.high]}


def read_off(curve: Curve) -> dict[str, float | None]:
    """True accept rates, or None at a false accept rate too small for the impostors' number."""
    return {
        f"{far:g}": curve.tar_at(far) if far * curve.impostors >= 1 else None
        for far in FALSE_ACCEPT_RATES
    }
