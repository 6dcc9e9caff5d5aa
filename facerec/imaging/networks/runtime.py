"""Run ONNX networks, through ONNX Runtime."""

import os
from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from typing import Any

import numpy as np

from facerec.errors import ModelError
from facerec.imaging.networks.loading import once
from facerec.imaging.networks.weights import BundledWeights
from facerec.types import Array, Floats


class Network:
    """A network with one input, whose first output it gives. Threads may share it.

    Each call uses one core, since photos are spread over the cores already.
    """

    def __init__(self, content: bytes, name: str, *, is_streamlined: bool = False) -> None:
        onnxruntime = _runtime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        if is_streamlined:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._name = name
        self._session = self._checked(
            lambda: onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        )
        self._input = self._session.get_inputs()[0]
        self.shape: list[int | str | None] = self._input.shape

    def __call__(self, batch: Array) -> Floats:
        outputs = self._checked(lambda: self._session.run(None, {self._input.name: batch}))
        return np.asarray(outputs[0], np.float32)

    def _checked(self, step: Callable[[], Any]) -> Any:
        try:
            return step()
        except Exception as error:  # Its kinds of exception have no common base.
            raise ModelError(f"cannot run {self._name}: {' '.join(str(error).split())}") from None


def _runtime() -> Any:
    # Left alone, ONNX Runtime reports its use to its maker, and stores an identifier to do so.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


@once
def bundled(name: str) -> Network:
    """One of the networks that come with facerec."""
    path, content = BundledWeights(name).read()
    return Network(content, str(path), is_streamlined=True)


def preload_bundled() -> None:
    """Load the bundled networks on another core, for a program that has other things to set up."""

    def load() -> None:
        # Whoever needs the network meets the same fault, and reports it.
        with suppress(ModelError, OSError):
            for name in "proposer", "refiner", "student":
                bundled(name)
            _ = BundledWeights("student").sha256

    # Importing holds the interpreter, so another thread would gain nothing by it.
    _runtime()
    Thread(target=load).start()
