"""Recognition metrics, as functions of score arrays: the public names of `maths.metrics`."""

from facerec.maths.metrics import (
    Curve,
    best_threshold,
    cmc,
    most_confused,
    open_set_curve,
    precision_recall,
    roc,
    true_ranks,
)

__all__ = [
    "Curve",
    "best_threshold",
    "cmc",
    "most_confused",
    "open_set_curve",
    "precision_recall",
    "roc",
    "true_ranks",
]
