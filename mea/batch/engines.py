"""Spreading chunks over processes. Each engine gives back their answers in order."""

import os
import pickle
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from itertools import chain, islice
from typing import Any

import joblib

from mea.batch.cluster import cluster_address, packed, portable, start_ray
from mea.batch.worker import Worker, WorkerConfig
from mea.errors import MeaError, cause
from mea.io.tables import Chunk
from mea.results import Answer

Done = tuple[list[Answer], int]
"""A chunk's answers, and the place of the row after it."""

_FEW = 2  # chunks, which are answered before other processes would have started
_CHUNKS_A_WORKER = 32  # that Ray is given at a time, which bounds the memory
_workers: dict[str, Worker] = {}
"""In each process, so that its model is loaded once."""


def on_joblib(
    worker: Worker, config: WorkerConfig, chunks: Iterator[Chunk], jobs: int | None
) -> Iterator[Done]:
    jobs = jobs or joblib.cpu_count()
    first = [] if jobs == 1 else list(islice(chunks, max(jobs, _FEW + 1)))
    if len(first) <= _FEW:
        yield from (_done(worker, chunk) for chunk in chain(first, chunks))
        return
    parallel = joblib.Parallel(
        min(jobs, len(first)),
        return_as="generator",
        batch_size=1,
        max_nbytes=None,
        initializer=_start_process,
        initargs=(os.getpid(), pickle.dumps(config)),
    )
    try:
        yield from parallel(joblib.delayed(_in_joblib)(chunk) for chunk in chain(first, chunks))
    except BrokenExecutor as error:
        raise _stopped(error) from None


def on_ray(
    worker: Worker, config: WorkerConfig, chunks: Iterator[Chunk], jobs: int | None
) -> Iterator[Done]:
    if cluster_address():
        parcel = packed(config, worker.agent.dataset)
        if not config.holds_all:
            chunks = (portable(chunk, worker.agent.dataset) for chunk in chunks)
    else:
        parcel = pickle.dumps(config)
    ray = start_ray()
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars, context.execution_options.preserve_order = False, True
    shared, jobs = ray.put(parcel), jobs or max(1, int(ray.cluster_resources().get("CPU", 1)))

    def answer(row: dict[str, Any]) -> dict[str, Any]:
        return {"done": pickle.dumps(_in_ray(shared, pickle.loads(row["chunk"])))}

    try:
        while some := [{"chunk": pickle.dumps(c)} for c in islice(chunks, jobs * _CHUNKS_A_WORKER)]:
            data = ray.data.from_items(some, override_num_blocks=len(some))
            mapped = data.map(answer, compute=ray.data.TaskPoolStrategy(size=jobs))
            yield from (pickle.loads(row["done"]) for row in mapped.iter_rows())
    except ray.exceptions.RayError as error:
        raise _stopped(getattr(error, "cause", None) or error) from None
    finally:
        ray.shutdown()


ENGINES = {"joblib": on_joblib, "ray": on_ray}


def _done(worker: Worker, chunk: Chunk) -> Done:
    return worker.answer(chunk), int(chunk.places[-1]) + 1


def _start_process(parent: int, config: bytes) -> None:
    def leave_with_parent() -> None:  # joblib's workers outlive a killed run by five minutes
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.getppid() == parent:
        threading.Thread(target=leave_with_parent, daemon=True).start()
    _workers["joblib"] = pickle.loads(config).start()


def _in_joblib(chunk: Chunk) -> Done:
    return _done(_workers["joblib"], chunk)


def _in_ray(shared: Any, chunk: Chunk) -> Done:
    import ray

    if shared.hex() not in _workers:
        _workers[shared.hex()] = pickle.loads(ray.get(shared)).start()
    return _done(_workers[shared.hex()], chunk)


def _stopped(error: Exception) -> MeaError:
    return MeaError(
        f"A worker stopped ({cause(error)}). What was written is kept, and the same command goes "
        "on from there. If memory ran out, give fewer --jobs."
    )
