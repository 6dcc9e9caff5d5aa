"""Fitting in batches gives what one fit gives, in bounded memory, within the stated limits."""

import subprocess
import sys
import tracemalloc
from functools import reduce
from operator import add

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from facerec import Eigenfaces, Fisherfaces
from facerec.errors import InputError, LimitError
from facerec.maths.scatter import Scatter
from facerec.maths.subspace import principal_axes

MODELS = [Eigenfaces(0.9), Fisherfaces(), Fisherfaces(shrinkage=0), Fisherfaces(solver="direct")]
batch_sizes = st.lists(st.integers(1, 25), min_size=1, max_size=8)


@pytest.mark.parametrize("model", MODELS, ids=repr)
@given(batch_sizes, st.sampled_from([4, 30, 300]), st.sampled_from([np.float32, np.float64]))
def test_partial_fit_equals_fit(model, sizes, features, dtype):
    edges = np.cumsum([1, *sizes, 12])
    random = np.random.default_rng(edges[-1])
    people = random.permutation(edges[-1]) % 4
    rows = random.normal(size=(edges[-1], features)) / np.arange(1, features + 1) ** 0.5
    rows = (rows + random.normal(50, 1, (4, features))[people]).astype(dtype)
    names = np.array(["d", "ccc", "b", "aa"])[people]
    whole, batched = clone(model).fit(rows, names), clone(model)
    for part in np.split(np.arange(len(rows)), edges[:-1]):
        batched.partial_fit(rows[part], names[part].tolist())
    error = 2e-3 if dtype == np.float32 else 1e-6
    assert batched.components_.dtype == dtype
    assert batched.n_samples_seen_ == len(rows)
    assert_allclose(batched.mean_, whole.mean_, rtol=error / 100)
    assert_allclose(batched.eigenvalues_, whole.eigenvalues_, rtol=error)
    assert_allclose(batched.components_, whole.components_, atol=error * whole.components_.max())


@given(batch_sizes, st.sampled_from([3, 200]))
def test_statistics_add_up_in_any_order(sizes, features):
    random = np.random.default_rng(sum(sizes))
    real, imaginary = random.normal(size=(2, sum(sizes) + 1, features))
    rows, classes = real + 1j * imaginary, random.choice([-3, 8, 500], len(real))
    parts = [
        Scatter.of(rows[i], classes[i]) for i in np.split(np.arange(len(rows)), np.cumsum(sizes))
    ]
    total = reduce(add, parts[1::2]) + reduce(add, parts[::2][::-1])
    centred = rows - [rows[classes == label].mean(axis=0) for label in classes]
    assert_allclose(total.within(), centred.conj().T @ centred, atol=1e-9)
    assert_allclose(principal_axes(total).components, principal_axes(rows).components, atol=1e-7)


@pytest.mark.parametrize("model", MODELS[:2], ids=repr)
def test_partial_fit_goes_on_from_fit_and_fit_starts_afresh(faces, model):
    images, names = faces
    model = clone(model).fit(images[60:], names[60:])
    first = model.components_
    model.partial_fit(images[:60], names[:60])
    assert_allclose(model.components_, clone(model).fit(images, names).components_, atol=1e-8)
    assert_array_equal(model.fit(images[60:], names[60:]).components_, first)


def test_a_refused_batch_changes_nothing_and_a_failed_fit_leaves_no_model(faces):
    images, names = faces
    model = Fisherfaces().partial_fit(images[:30], names[:30])
    for batch in [np.full((1, 28, 23), np.nan), np.ones((1, 5, 5))]:
        with pytest.raises(InputError):
            model.partial_fit(batch, ["new"])
    assert (model.n_samples_seen_, len(model.classes_), model.n_components_) == (30, 3, 2)
    with pytest.raises(InputError):
        model.fit(images[:5, :9], names[:5])
    with pytest.raises(NotFittedError):
        model.transform(images)


def test_a_reused_batch_buffer_is_not_kept(random):
    rows, buffer, model = random.normal(size=(12, 30)), np.empty((4, 30)), Eigenfaces()
    for batch in np.split(rows, 3):
        buffer[:] = batch
        model.partial_fit(buffer)
    assert_allclose(model.components_, Eigenfaces().fit(rows).components_, atol=1e-9)


def test_memory_does_not_grow_with_the_samples(random):
    model, batch = Fisherfaces(), random.normal(size=(1000, 50))
    model.partial_fit(batch, np.arange(1000) % 7)
    tracemalloc.start()
    for _ in range(100):
        model.partial_fit(batch, np.arange(1000) % 7)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * batch.nbytes


@pytest.mark.skipif(sys.platform != "linux", reason="needs an address-space limit")
def test_a_fit_past_the_limit_is_refused_under_a_2_gb_cap():
    program = """
import os, resource
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each thread reserves address space
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
import numpy as np
from facerec import Eigenfaces, FacerecError, Fisherfaces
from facerec.maths.subspace import principal_axes
images, people = np.broadcast_to(np.uint8(1), (20_000, 200, 200)), np.arange(20_000) // 9
for fit in [
    Eigenfaces().fit,
    Fisherfaces().partial_fit,
    lambda X, y: Eigenfaces().fit(list(X)),
    lambda X, y: principal_axes(X.reshape(20_000, -1)),
    lambda X, y: Fisherfaces(solver="direct").fit(X[:16_000], y[:16_000]),
]:
    try:
        fit(images, people)
    except FacerecError as error:
        print(error)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.count("20,000 samples of 40,000 features") == 4, done.stderr
    assert "at most 4,096 features, got 40,000" in done.stdout


def test_the_limit_counts_all_batches(monkeypatch, random):
    monkeypatch.setattr("facerec.maths.scatter.MAX_FIT_SIDE", 10)
    model = Eigenfaces().partial_fit(random.normal(size=(10, 11)))
    with pytest.raises(LimitError, match="11 samples of 11 features"):
        model.partial_fit(random.normal(size=(1, 11)))
