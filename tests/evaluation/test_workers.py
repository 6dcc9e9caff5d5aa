import os
import signal

import pytest
from distributed import Client
from evaluation.experiments import FISHER
from joblib import parallel_config

from facerec.evaluation import RandomSplits, evaluate

ARGUMENTS = ("evaluate", "sample", "--features", "pixels", "--folds", 3, "--json")


def test_threads_and_a_cluster_change_nothing(facerec, cluster):
    (alone,) = facerec(*ARGUMENTS, "--jobs", 1).rows
    for option in (("--jobs", 2), ("--scheduler", cluster.scheduler_address)):
        (spread,) = facerec(*ARGUMENTS, *option).rows
        for ours, theirs in zip(alone["results"], spread["results"], strict=True):
            assert theirs["by_split"] == ours["by_split"]
            assert theirs["auc"] == pytest.approx(ours["auc"], abs=1e-4)
    assert cluster.scheduler.n_tasks > 0


def test_a_worker_may_die_midway(samples, cluster):
    experiment, killed = (samples[:60], RandomSplits(1, repeats=30), [FISHER]), []

    def kill_a_worker(results, desc, **_):
        for result in results:
            if desc == "Running splits" and not killed:
                killed.append(next(iter(cluster.workers.values())).pid)
                os.kill(killed[0], signal.SIGKILL)
            yield result

    with Client(cluster), parallel_config(backend="dask"):
        (spread,) = evaluate(*experiment, progress=kill_a_worker).results
    (alone,) = evaluate(*experiment, jobs=1).results
    assert killed
    assert spread.ranks.tolist() == alone.ranks.tolist()
