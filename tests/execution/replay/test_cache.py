import os
from concurrent.futures import ThreadPoolExecutor

import engine
import pytest
from engine import GLYPHS, LOAD, incidents, printed, replayer, run
from msgspec.structs import replace

from grader.execution.protocol import tables
from grader.execution.protocol.messages import FitJob, Outcome
from grader.execution.replay.cache import Cache
from grader.records.codec import dumps, loads

PACKED = [tables.pack(GLYPHS.features), tables.pack(GLYPHS.labels)]
RIDGE = ["object", "sklearn.linear_model._ridge", "Ridge", {"alpha": 1.0}]
JOB = FitJob(spec=RIDGE, X=PACKED[0][0], y=PACKED[1][0])


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-1], lambda b: b[:-1] + b"?"])
def test_a_damaged_entry_is_a_miss(tmp_path, damage):
    cache = Cache(tmp_path)
    cache.put("key", b"content")
    assert cache.get("key") == b"content"
    (tmp_path / "entries/key").write_bytes(damage((tmp_path / "entries/key").read_bytes()))
    assert cache.get("key") is None


def test_an_entry_is_good_only_under_its_own_name(tmp_path):
    cache = Cache(tmp_path)
    cache.put("key", b"content")
    (tmp_path / "entries/key").rename(tmp_path / "entries/other")
    assert cache.get("other") is None


def test_the_least_recently_used_entries_go_first(tmp_path):
    cache = Cache(tmp_path, max_bytes=35_000)
    for age, key in enumerate("abc"):
        cache.put(key, bytes(10_000))
        os.utime(tmp_path / "entries" / key, (age, age))
    cache.get("a")
    cache.put("d", bytes(10_000))
    assert [key for key in "abcd" if cache.has(key)] == ["a", "c", "d"]


def test_many_small_writers_cannot_outgrow_the_bound(tmp_path):
    for number in range(400):
        Cache(tmp_path, max_bytes=500_000).put(f"{number}", bytes(5000))
    assert sum(entry.stat().st_size for entry in (tmp_path / "entries").iterdir()) < 1_000_000


def test_a_cache_that_is_deleted_while_in_use_only_misses(tmp_path):
    cache = Cache(tmp_path, max_bytes=10)
    (tmp_path / "entries").rmdir()
    cache.put("key", b"content")
    assert cache.get("key") is None


def test_concurrent_readers_never_see_half_an_entry(tmp_path):
    def use(number):
        cache = Cache(tmp_path)
        cache.put("key", bytes([number]) * 100_000)
        return len(set(cache.get("key")))

    assert set(ThreadPoolExecutor(4).map(use, range(40))) == {1}


def test_notebooks_that_want_one_fit_at_once_compute_it_once(tmp_path):
    fetched = []

    def fit(_):
        served = replayer(tmp_path)
        try:
            return served.run(JOB, lambda table: fetched.append(table) or dict(PACKED)[table], 60).payload
        finally:
            served.close()

    assert len(set(ThreadPoolExecutor(3).map(fit, range(3))) - {b""}) == 1
    assert fetched == [JOB.X, JOB.y]


def test_a_network_that_stopped_early_is_not_trained_again_under_another_cap(tmp_path):
    def computed(cap):
        given = {"solver": "sgd", "random_state": 1, "tol": 1e9, "n_iter_no_change": 2, "max_iter": cap}
        spec = ["object", "sklearn.neural_network._multilayer_perceptron", "MLPClassifier", given]
        fetched = []
        outcome = served.run(replace(JOB, spec=spec), lambda t: fetched.append(t) or dict(PACKED)[t], 60)
        return len(outcome.loss_curve), bool(fetched)

    served = replayer(tmp_path)
    try:
        assert list(map(computed, [2, 50, 9, 99, 3])) == [
            (2, True),
            (4, True),
            (4, False),
            (4, False),
            (3, True),
        ]
    finally:
        served.close()


def test_the_key_holds_everything_that_a_fit_depends_on():
    changes = [
        {},
        {"spec": [*RIDGE[:3], {"alpha": 2.0}]},
        {"X": tables.pack(GLYPHS.features.copy(order="F"))[0]},
        {"X": tables.pack(GLYPHS.features.view("i1"))[0]},
        {"y": tables.pack(GLYPHS.labels[::-1])[0]},
        {"rng": 1},
        {"arguments": 1},
        {"model": "earlier"},
        {"method": "partial_fit"},
    ]
    assert len({engine.replayer().key(replace(JOB, **change)) for change in changes}) == len(changes)


def test_a_hit_is_charged_what_the_fit_first_took(tmp_path):
    timed = "import time\nbegan = time.time()\nmlp().fit(X, y)\nprint(time.time() - began >= 400)"
    (fit,) = run(LOAD, timed, cache=tmp_path).fits
    cache = Cache(tmp_path)
    cache.put(fit.key, dumps(replace(loads(cache.get(fit.key), Outcome), seconds=400)))

    trace = run(LOAD, timed, "mlp().fit(X, y); mlp().fit(X, y)", cache=tmp_path, cell_seconds=700)
    assert printed(trace.cells[1]) == "True\n"
    assert incidents(trace) == {3: "timeout"}
    assert len(trace.fits) == 2


def test_a_replay_that_was_too_slow_is_too_slow_from_the_cache(tmp_path):
    served = replayer(tmp_path)
    served.cache.put(served.key(JOB), dumps(Outcome(seconds=100)))
    assert [served.run(JOB, None, seconds).error for seconds in (99, 101)] == ["it ran out of time", ""]
