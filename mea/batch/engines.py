"""Spreading lots over processes. Each engine gives back their answers in order."""

import os
import pickle
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from itertools import chain, islice
from typing import Any
from unittest.mock import patch

import joblib

from mea.batch.host import Host
from mea.batch.source import Rows
from mea.errors import MeaError, cause
from mea.results import Answer

Done = tuple[list[Answer], int]
"""A lot's answers, and the place of the row after it."""

_LOTS_A_WORKER = 32  # that Ray is given at a time, which bounds the memory
_hosts: dict[str, Host] = {}
"""In a worker, so that its model is loaded once."""


def on_joblib(host: Host, lots: Iterator[Rows], jobs: int | None) -> Iterator[Done]:
    first = [*islice(lots, jobs or joblib.cpu_count())]
    if len(first) < 2:  # Starting a process takes seconds.
        yield from (_done(host, lot) for lot in chain(first, lots))
        return
    parallel = joblib.Parallel(
        len(first),
        return_as="generator",
        batch_size=1,
        max_nbytes=None,
        initializer=_move_in,
        initargs=(pickle.dumps(host), os.getpid()),
    )
    try:
        yield from parallel(joblib.delayed(_by_resident)(lot) for lot in chain(first, lots))
    except BrokenExecutor as error:
        raise _stopped(error) from None


def on_ray(host: Host, lots: Iterator[Rows], jobs: int | None) -> Iterator[Done]:
    ray = _started_ray()
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars, context.execution_options.preserve_order = False, True
    shared, jobs = ray.put(host), jobs or int(ray.cluster_resources()["CPU"])

    def answer(row: dict[str, Any]) -> dict[str, Any]:
        return {"done": pickle.dumps(_by_visitor(shared, pickle.loads(row["lot"])))}

    try:
        while some := [{"lot": pickle.dumps(lot)} for lot in islice(lots, jobs * _LOTS_A_WORKER)]:
            data = ray.data.from_items(some, override_num_blocks=len(some))
            mapped = data.map(answer, compute=ray.data.TaskPoolStrategy(size=jobs))
            yield from (pickle.loads(row["done"]) for row in mapped.iter_rows())
    except ray.exceptions.RayError as error:
        raise _stopped(error) from None
    finally:
        ray.shutdown()


ENGINES = {"joblib": on_joblib, "ray": on_ray}


def _started_ray() -> Any:
    """Joined to $RAY_ADDRESS, or else started here so that it talks to no other machine."""
    if not (address := os.environ.get("RAY_ADDRESS")):
        os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    try:
        import ray.data
    except ImportError:
        raise MeaError("--engine ray needs the extra: pip install '.[ray]'.") from None
    # Even with no dashboard and no statistics, that server asks the clouds' metadata addresses.
    with patch("ray._private.node.Node.start_api_server"):
        ray.init(
            address or "local", include_dashboard=False, log_to_driver=False, logging_level="ERROR"
        )
    return ray


def _done(host: Host, lot: Rows) -> Done:
    return host.answer(lot), int(lot.places[-1]) + 1


def _move_in(host: bytes, parent: int) -> None:
    def leave_with_parent() -> None:  # joblib's workers outlive a killed run by five minutes
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    _hosts["resident"] = pickle.loads(host)
    if os.getppid() == parent:
        threading.Thread(target=leave_with_parent, daemon=True).start()


def _by_resident(lot: Rows) -> Done:
    return _done(_hosts["resident"], lot)


def _by_visitor(shared: Any, lot: Rows) -> Done:
    import ray

    if shared.hex() not in _hosts:
        _hosts[shared.hex()] = ray.get(shared)
    return _done(_hosts[shared.hex()], lot)


def _stopped(error: Exception) -> MeaError:
    return MeaError(
        f"A worker stopped ({cause(error)}). What was written is kept, and the same command goes "
        "on from there. If memory ran out, give fewer --jobs."
    )
