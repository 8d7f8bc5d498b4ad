"""Train a recipe over a grid of settings and seeds, in parallel through joblib."""

import itertools
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import joblib
from joblib.parallel import get_active_backend
from threadpoolctl import threadpool_limits

from localrules import recipes
from localrules.datasets import Dataset
from localrules.training import Diverged, History

T = TypeVar("T")


def sweep(
    recipe: str | Callable[..., History],
    data: str | Dataset,
    grid: Mapping[str, Sequence[Any]],
    *,
    jobs: int = -1,
    **fixed: Any,
) -> list[tuple[dict[str, Any], History]]:
    """The settings and history of each combination in `grid`, such as ``{"seed": range(3)}``.

    `recipe` is a name, or a function ``f(data, **settings)`` that trains and returns a history.
    A run that diverges keeps its history, with `diverged` set. `jobs` counts the workers: −1 for
    one on each core. To use a cluster, call this inside ``joblib.parallel_config("dask")``.
    """
    for key, values in grid.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise TypeError(f"The grid needs a list of values for {key!r}, not {values!r}.")
    points = [dict(zip(grid, row, strict=True)) for row in itertools.product(*grid.values())]
    histories = in_parallel(attempt, [(recipe, data, fixed | point) for point in points], jobs)
    return list(zip(points, histories, strict=True))


def attempt(recipe: str | Callable[..., History], data: str | Dataset, settings: Any) -> Any:
    """The history of one run, even if it diverges. Ctrl-C ends the whole sweep."""
    try:
        if callable(recipe):
            return recipe(data, **settings)
        return recipes.run(recipe, data, **{"progress": False} | settings)[1]
    except Diverged as error:
        return error.history


def in_parallel(function: Callable[..., T], calls: Sequence[tuple], jobs: int = -1) -> list[T]:
    """`function(*call)` for each call, in order, with one BLAS thread in each worker."""
    from tqdm.auto import tqdm

    alone = len(calls) == 1 or joblib.effective_n_jobs(jobs) == 1
    streams = get_active_backend()[0].supports_return_generator
    parallel = joblib.Parallel(1 if alone else jobs, return_as="generator" if streams else "list")
    tasks = [joblib.delayed(limited)(function, call, None if alone else 1) for call in calls]
    with warnings.catch_warnings():
        # joblib takes a worker that has loaded a large data set for a leak, and replaces it.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        return list(tqdm(parallel(tasks), total=len(calls), leave=False, disable=None, unit="run"))


def limited(function: Callable[..., T], call: tuple, threads: int | None) -> T:
    with threadpool_limits(threads):
        return function(*call)
