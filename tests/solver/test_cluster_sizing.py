"""How many of a cluster's workers are used. Times are in multiply-adds."""

import numpy as np
import pytest

from svmd.solver.cluster.sizing import BYTE_WORK, CALL_WORK, Sizing


def test_no_cluster_is_slower_than_a_smaller_one_or_than_the_client():
    random, counts = np.random.default_rng(0), set()
    for _ in range(300):
        work, task_bytes, own_bytes = 10 ** random.uniform([7, 2, 2], [13, 8, 8])
        threads, times = random.choice([1, 8]), [work]
        for size in (2, 4, 16, 64):
            count = min(Sizing(128).choose(work, task_bytes, own_bytes, [threads] * size), size)
            sending = count * (CALL_WORK + task_bytes * BYTE_WORK) + own_bytes * BYTE_WORK
            times.append(work / count / threads + sending if count else work)
            counts.add(count)
        assert times == sorted(times, reverse=True)
    assert {0, 1, 2, 64} <= counts


@pytest.mark.parametrize(("work", "first", "later"), [(10_000, 100, 100), (9, 0, 3), (400, 20, 20)])
def test_the_number_changes_once_sending_the_data_again_would_have_paid(work, first, later):
    sizing, threads = Sizing(128), [1] * 128
    assert sizing.choose(400 * CALL_WORK, 0, 0, threads) == 20
    sizing.held_bytes = 100 * CALL_WORK / BYTE_WORK
    counts = [sizing.choose(work * CALL_WORK, 0, 0, threads) for _ in range(50)]
    assert (counts[0], counts[-1]) == (first, later)
