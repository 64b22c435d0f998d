import multiprocessing
import threading

import gymnasium as gym
import joblib
import numpy as np
import pytest

from ocperception import MOCVectorWrapper, make_env
from ocperception.envs.make import make_frame_env
from ocperception.kernels.threads import Workers, thread_count


def test_threads_give_the_results_of_single_wrappers():
    before = set(threading.enumerate())
    envs = MOCVectorWrapper(gym.vector.SyncVectorEnv([lambda: make_frame_env("MsPacman")] * 3), threads=2, device="cpu")
    singles = [make_env("MsPacman") for _ in range(3)]
    envs.reset(seed=5)
    for index, single in enumerate(singles):
        single.reset(seed=5 + index)
    for actions in np.random.default_rng(0).integers(9, size=(110, 3)):
        vectors, *_, infos = envs.step(actions)
        for index, single in enumerate(singles):
            vector, *_, info = single.step(actions[index])
            np.testing.assert_array_equal(vectors[index], vector)
            assert all(infos[key][index] == info[key] for key in ("objects", "objects_overflow", "objects_health"))
    assert len(set(threading.enumerate()) - before) == 1


@pytest.mark.parametrize(("limit", "expected"), [("1", 1), ("3,2", 3), ("64", 8), ("", 8), ("0", 8)])
def test_the_default_respects_the_users_limits(limit, expected, monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    assert thread_count(None) == expected and thread_count(5) == 5


def test_no_threads_are_refused():
    with pytest.raises(ValueError, match="threads"):
        MOCVectorWrapper(gym.make_vec("ALE/Pong-v5", 1, vectorization_mode="sync"), threads=0)


def test_work_goes_on_when_no_thread_can_take_it():
    workers, done = Workers(), []
    workers.run([int, int])
    workers._pools[0].shutdown()
    workers.run([lambda: done.append(0), lambda: done.append(1)])
    assert sorted(done) == [0, 1]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_workers_go_on_in_a_forked_process():
    workers = Workers()
    workers.run([int, int])
    child = multiprocessing.get_context("fork").Process(target=workers.run, args=([int, int],), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
