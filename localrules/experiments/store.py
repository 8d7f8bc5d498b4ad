"""Runs on disk: a cache that lets a long job resume, and the recorded `full` results."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from localrules.backend import Device
from localrules.datasets.public import BUNDLED, data_root
from localrules.experiments.jobs import Job, describe, execute
from localrules.files import replacing, require_writable
from localrules.sweeps import in_parallel
from localrules.training import History

FORMAT = 1
FIELDS = {"data", "diverged", "epoch_phases", "rule_name", "scores"}
RECORDED = BUNDLED / "results"


@dataclass
class Result:
    """A job's runs, one for each seed. Each holds its settings, and what was measured."""

    runs: list[dict[str, Any]]
    stored: int = field(default=0, compare=False)
    """How many of them were found in the store, and not run now."""

    @property
    def sound(self) -> list[dict[str, Any]]:
        return [run for run in self.runs if not run["diverged"]]

    def values(self, key: str) -> np.ndarray:
        """The last value of a score, or a single measurement, in each run that has it."""
        found = [
            run["scores"][key][-1] if key in run["scores"] else run.get(key) for run in self.sound
        ]
        return np.array([value for value in found if value is not None])

    def history(self) -> History:
        """The last phase, with an entry for each seed."""
        history, phases = History(self.runs[0]["rule_name"]), self.runs[0]["epoch_phases"]
        if runs := self.sound:
            phases = runs[0]["epoch_phases"]
            for epoch in range(phases.index(phases[-1]), len(phases)):
                values = {
                    k: np.array([r["scores"][k][epoch] for r in runs]) for k in runs[0]["scores"]
                }
                history.record(phases[-1], values)
        return history


def write(path: Path, runs: list[dict[str, Any]]) -> None:
    """Whole or not at all, so that an interrupted job leaves no half of a result."""
    lines = ",\n".join(json.dumps(run, separators=(",", ":")) for run in runs)
    with replacing(path) as file:
        file.write(f'{{"format":{FORMAT},"runs":[\n{lines}\n]}}\n'.encode())


def read(path: Path) -> list[dict[str, Any]]:
    try:
        content = json.loads(path.read_text("utf-8"))
        version, runs = content["format"], content["runs"]
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged ({error}). Delete it to run it again.") from error
    if version != FORMAT:
        raise ValueError(f"{path} has format {version}, not {FORMAT}. Upgrade localrules.")
    if not isinstance(runs, list) or not runs:
        raise ValueError(f"{path} is damaged (it holds no runs). Delete it to run it again.")
    if not all(isinstance(run, dict) and run.keys() >= FIELDS for run in runs):
        raise ValueError(f"{path} is damaged (a run is not whole). Delete it to run it again.")
    return runs


def run_once(
    job: Job, scale: str, seed: int, device: Device, cache: Path, code: str
) -> tuple[dict[str, Any], bool]:
    """A run by this `code`, and whether it came from the store."""
    about = describe(job, scale, seed) | {"code": code}
    key = hashlib.sha256(json.dumps(about, sort_keys=True).encode()).hexdigest()[:12]
    path = cache / f"{job.name}_{scale}_{seed}_{key}.json"
    stored = path.exists()
    if not stored:
        require_writable(path)
        write(path, [about | execute(job, scale, seed, device)])
    return read(path)[0], stored


def in_a_worker(job: Job, scale: str, seed: int, device: Device, cache: Path, code: str) -> Any:
    """None if the worker has other code than its caller, which may have patched or reloaded it."""
    return run_once(job, scale, seed, device, cache, code) if job.code() == code else None


def run(jobs: Iterable[Job], scale: str, device: Device, workers: int) -> dict[str, Result]:
    """Each job's result, by name. Finished runs come from the store, under the data folder."""
    unique, cache = {job.name: job for job in jobs}, data_root(None) / "runs"
    codes = {name: job.code() for name, job in unique.items()}
    calls = [
        (job, scale, seed, device, cache, codes[name])
        for name, job in unique.items()
        for seed in job.seeds(scale)
    ]
    calls.sort(key=lambda call: call[2])  # Every job's first seed comes first.
    results = {name: Result([]) for name in unique}
    for call, found in zip(calls, list(in_parallel(in_a_worker, calls, workers)), strict=True):
        one, stored = found or run_once(*call)
        results[call[0].name].runs.append(one)
        results[call[0].name].stored += stored
    return results


def recorded(jobs: Iterable[Job]) -> dict[str, Result]:
    return {job.name: Result(read(RECORDED / f"{job.name}.json")) for job in jobs}
