"""Exact search in a million vectors, beside faiss's flat index and scikit-learn.

No set of a million faces is at hand, so the vectors are drawn at random: ten to a person. Every
index is built beforehand, untimed; the first comparison times that too.
"""

import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from importlib.util import find_spec
from multiprocessing import get_context
from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_info

from benchmarks.harness import Call, Comparison, Peer, Skip
from facerec import NearestNeighbor
from facerec.types import Array

REFERENCES, FEATURES, PROBES = 1_000_000, 128, 1_000
SIZE = f"{REFERENCES:,} x {FEATURES} float32"
Found = tuple[Array, Array]


def comparisons() -> Iterator[Comparison]:
    if find_spec("faiss") is None:
        raise Skip("it needs `pip install faiss-cpu`")
    references, people, probes = _vectors()
    builders = [
        partial(NearestNeighbor().fit, references, people),
        partial(NearestNeighbors(algorithm="brute").fit, references),
    ]
    one = probes[:1]
    yield Comparison(
        f"Build an index and search once: {SIZE}",
        Call("facerec", lambda: builders[0]().kneighbors(one, 1)),
        [
            Peer(peer, partial(_same_neighbours, one))
            for peer in [
                Call(
                    "faiss flat", lambda: _flat_index.__wrapped__().search(one, 1), blas=["faiss"]
                ),
                Call("scikit-learn", lambda: builders[1]().kneighbors(one, 1), blas=["scipy"]),
            ]
        ],
    )

    ours, brute = (build() for build in builders)
    # faiss ships an old OpenBLAS, which takes a new processor for an ancient one. A user can name
    # a better kernel before importing it, so a second process does that.
    with ProcessPoolExecutor(1, get_context("spawn")) as other:
        kernel = other.submit(_give_faiss_numpys_kernel).result()

        def search_there(batch: Array, k: int) -> Found:
            return other.submit(_search_flat, batch, k).result()

        for count, k, target in [(PROBES, 1, 2), (PROBES, 10, 2), (1, 1, 1.5), (1, 10, 1.5)]:
            batch = probes[:count]
            peers = [
                Call(
                    "faiss flat",
                    partial(_search_flat, batch, k),
                    blas=["faiss"],
                    prepare=_flat_index,
                ),
                Call(f"faiss flat, set to {kernel}", partial(search_there, batch, k), blas=[]),
                Call("scikit-learn", partial(brute.kneighbors, batch, k), blas=["scipy"]),
            ]
            yield Comparison(
                f"Exact search, {k} nearest of {count:,} probe{'s' * (count > 1)}: {SIZE}",
                Call("facerec", partial(ours.kneighbors, batch, k)),
                [Peer(peer, partial(_same_neighbours, batch), target) for peer in peers],
            )


@cache
def _vectors() -> tuple[Array, Array, Array]:
    """Return the references, whose each one is, and the probes."""
    random = np.random.default_rng(0)
    centres = random.standard_normal((REFERENCES // 10, FEATURES), np.float32)
    people = random.permutation(REFERENCES) // 10
    references = random.standard_normal((REFERENCES, FEATURES), np.float32) + centres[people]
    probes = random.standard_normal((PROBES, FEATURES), np.float32) + centres[:PROBES]
    return references, people, probes


@cache
def _flat_index() -> Any:
    import faiss

    index = faiss.IndexFlatL2(FEATURES)
    index.add(_vectors()[0])
    return index


def _search_flat(batch: Array, k: int) -> Found:
    found: Found = _flat_index().search(batch, k)
    return found


def _give_faiss_numpys_kernel() -> str:
    """Build the index with faiss on the kernel that NumPy chose; return the one it really got."""

    def kernel_of(package: str) -> str:
        pools = (pool for pool in threadpool_info() if package in pool["filepath"])
        return next((pool["architecture"] for pool in pools if "architecture" in pool), "default")

    os.environ["OPENBLAS_CORETYPE"] = kernel_of("numpy")
    _flat_index()
    return kernel_of("faiss")


def _same_neighbours(batch: Array, ours: Found, theirs: Found) -> bool:
    """The peers round, so they may swap neighbours that are all but equally near."""
    first, second = (
        np.linalg.norm(_vectors()[0][indices] - batch[:, None], axis=2)
        for _, indices in (ours, theirs)
    )
    return bool(np.allclose(first, second, rtol=1e-5, atol=0))
