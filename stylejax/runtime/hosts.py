"""Several hosts that run the same program, and the few ways in which they share work.

With one host, and within `on_leader`, each of these just does its work.
"""

import pickle
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils

from stylejax.errors import UserError
from stylejax.runtime.devices import prepare

T = TypeVar("T")
_SECONDS_TO_NOTICE_A_DEATH = 30
_LOOPBACK = ("127.", "localhost:", "[::1]:")
_alone = ContextVar("alone", default=False)


def join_hosts(coordinator: str, hosts: int, host: int) -> None:
    """Call first, on each of `hosts` machines. Host 0 listens at `coordinator`, a HOST:PORT."""
    if not (0 <= host < hosts and coordinator.rpartition(":")[2].isdigit()):
        raise UserError("Give --coordinator=HOST:PORT, --hosts=N, and a --host from 0 to N - 1.")
    prepare()
    jax.config.update("jax_enable_preemption_service", False)  # it would swallow SIGTERM
    jax.distributed.initialize(
        coordinator,
        hosts,
        host,
        cluster_detection_method="deactivate",
        # A host's own name may resolve to loopback, where the others cannot reach it.
        coordinator_bind_address=coordinator if coordinator.startswith(_LOOPBACK) else None,
        heartbeat_timeout_seconds=_SECONDS_TO_NOTICE_A_DEATH,
        shutdown_timeout_seconds=_SECONDS_TO_NOTICE_A_DEATH,
    )


def is_alone() -> bool:
    return _alone.get() or not jax.distributed.is_initialized()


def is_leader() -> bool:
    return is_alone() or jax.process_index() == 0


def gathered(value: T) -> list[T]:
    """Each host's value. No host goes on before all have got here."""
    if is_alone():
        return [value]
    own = np.frombuffer(pickle.dumps(value), np.uint8)
    sizes = multihost_utils.process_allgather(np.array(len(own)))
    room = 1 << max(8, int(sizes.max()).bit_length())  # few shapes to compile
    rows = multihost_utils.process_allgather(np.pad(own, (0, room - len(own))))
    return [pickle.loads(row[:size].tobytes()) for row, size in zip(rows, sizes, strict=True)]


def on_leader(work: Callable[[], T]) -> T:
    """Runs once. All hosts get its result or, if it refuses, its message."""
    return _on_each(work if is_leader() else lambda: None)[0]


def shared_out(work: Callable[[list], Iterable[T]], items: list) -> list[T]:
    """Each host works on its part of the items, with its own devices. All get all results."""
    host, hosts = (0, 1) if is_alone() else (jax.process_index(), jax.process_count())
    own = items[len(items) * host // hosts : len(items) * (host + 1) // hosts]
    return [each for part in _on_each(lambda: list(work(own)) if own else []) for each in part]


def _on_each(work: Callable[[], Any]) -> list[Any]:
    if is_alone():
        return [work()]
    token = _alone.set(True)
    try:
        outcome = [work(), None]
    except (UserError, OSError) as error:
        outcome = [None, str(error)]
    finally:
        _alone.reset(token)
    results, errors = zip(*gathered(outcome), strict=True)
    if any(errors):
        raise UserError(next(filter(None, errors)))
    return list(results)


@contextmanager
def deferred_termination() -> Iterator[Callable[[], bool]]:
    """Holds SIGTERM back, and yields a test for whether any host has been sent one."""
    asked = threading.Event()
    if threading.current_thread() is not threading.main_thread():  # which alone gets signals
        yield lambda: any(gathered(False))
        return
    previous = signal.signal(signal.SIGTERM, lambda *_: asked.set())
    try:
        yield lambda: any(gathered(asked.is_set()))
    finally:
        signal.signal(signal.SIGTERM, previous)
    if any(gathered(asked.is_set())):
        raise SystemExit(128 + signal.SIGTERM)
