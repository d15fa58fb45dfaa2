"""The processes that run the lessons and generate the practice rounds."""

import gc
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from multiprocessing import get_context

import matplotlib

from svmlab.material.course_material import CourseMaterial
from svmlab.questions.registry import QuestionRegistry, get_registry, set_registry

MAX_WORKERS = 4  # each worker loads NumPy, matplotlib and scikit-learn
# The workers occupy every core already, so more threads for linear algebra would only wait for each other.
THREAD_COUNT_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")
COLLECTION_THRESHOLD = 100_000  # allocations between garbage collections; one figure has about as many objects


@contextmanager
def open_worker_pool() -> Iterator[ProcessPoolExecutor]:
    """Yield a pool of new processes that have the current registry's course. Leaving the block cancels waiting jobs.

    The pool has at most MAX_WORKERS processes. Inside the block, each unset one of THREAD_COUNT_VARIABLES is "1" in
    `os.environ`.
    """
    worker_count = min(MAX_WORKERS, os.cpu_count() or 1)
    material = get_registry().material
    material = replace(material, directory=material.directory.resolve())
    pool = ProcessPoolExecutor(worker_count, get_context("spawn"), _initialize_worker, (material,))
    # A worker imports NumPy before it calls the initializer, so it has to inherit these variables.
    unset_variables = [name for name in THREAD_COUNT_VARIABLES if name not in os.environ]
    os.environ.update(dict.fromkeys(unset_variables, "1"))
    try:
        yield pool
    finally:
        for name in unset_variables:
            del os.environ[name]
        pool.shutdown(cancel_futures=True)


def _initialize_worker(material: CourseMaterial) -> None:
    """Set up this worker process: select the Agg backend, use the registry of `material`, and collect garbage less."""
    matplotlib.use("agg")  # so that pyplot opens no window
    set_registry(QuestionRegistry.from_material(material))
    gc.freeze()  # collections then skip the imported modules
    gc.set_threshold(COLLECTION_THRESHOLD)
