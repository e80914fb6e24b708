import threading

import pytest

from stylejax.runtime.overlap import overlapped


def test_results_keep_their_order_when_a_later_batch_ends_first():
    second_ran = threading.Event()

    def run(batch, shape):
        second_ran.set() if batch == 1 else second_ran.wait(60)
        return batch, shape

    batches = [(0, "long"), (1, "short"), (2, "short")]
    assert list(overlapped(run, batches, threads=2)) == batches


def test_an_error_in_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(overlapped(lambda batch, _: 1 / batch, [(1, 0), (0, 0)], threads=2))
