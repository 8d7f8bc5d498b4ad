"""A job is one recipe on one data set. A scale says how much of it to run."""

import functools
import hashlib
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from localrules import __version__, datasets, recipes
from localrules.analysis import converged_top, measure
from localrules.backend import Device
from localrules.datasets import Dataset
from localrules.experiments.code_key import code_key
from localrules.experiments.stored_pictures import code_map, pictures
from localrules.layers import Conv
from localrules.recipes.setup import Setup
from localrules.state import find
from localrules.tourbillon import Tourbillon
from localrules.training import SGD, Diverged, train
from localrules.training.default_optimiser import default_optimiser
from localrules.training.readings import Instrument

SEEDS = {"quick": 2, "full": 3, "paper": 5}
QUICK_EPOCHS, QUICK_CONV_ROWS = 4, 1500
QUICK_WIDE = {"units": (16, 64), "batches": 150}
FEATURE_LEARNERS = (
    "tourbillon",
    "stacked-autoencoder",
    "converted",
    "tourbillon-wide",
    "oja",
    "linear",
)


@dataclass(frozen=True)
class Job:
    recipe: str
    data: str
    options: Mapping[str, Any] = field(default_factory=dict)
    selectivity: bool = False
    """True if its schedule at `paper` scale is Neuron Selectivity's, not Tourbillon's."""
    keeps_epochs: bool = False
    """True if the number of epochs is what it is about, so that no scale changes it."""
    in_paper: bool = True
    """False if no paper gives settings for it: at `paper` scale it keeps its recipe's."""
    instruments: tuple[Instrument, ...] = ()
    """Each is read once, after training."""

    @property
    def mapped(self) -> bool:
        """True for the model that Figure 7 maps, and for its frozen twin."""
        plain = {key: value for key, value in self.options.items() if key != "frozen"}
        return self.recipe == "tourbillon" and plain == {"order": "asynchronous"}

    @property
    def has_readout(self) -> bool:
        """True if only its top layer learns from labels. Then its features get a second readout."""
        return self.recipe in FEATURE_LEARNERS or bool(self.options.get("top"))

    @property
    def name(self) -> str:
        values = {k: "-".join(map(str, np.ravel(v))) for k, v in sorted(self.options.items())}
        return "_".join([self.recipe, self.data, *(f"{k}-{v}" for k, v in values.items())]).lower()

    def code(self) -> str:
        """A fingerprint of all the code that a run of this job may use."""
        return code_key(execute, self)

    def seeds(self, scale: str) -> range:
        return range(SEEDS[scale])

    def data_name(self, scale: str) -> str:
        """CIFAR-10 has no sample: at `quick` scale its networks run on the Fashion sample."""
        if scale != "quick":
            return self.data
        return "mnist-sample" if self.data == "mnist" else "fashion-mnist-sample"

    def prepare(self, scale: str, seed: int) -> tuple[Setup, Dataset]:
        data, options = loaded(self.data_name(scale)), dict(self.options)
        wide = self.recipe == "tourbillon-wide"
        if scale == "quick" and (wide or (self.data == "cifar10" and self.recipe != "linear")):
            options |= QUICK_WIDE if wide else {"conv": True}
            rows = slice(QUICK_CONV_ROWS)
            data = replace(data, x_train=data.x_train[rows], y_train=np.asarray(data.y_train)[rows])
        setup = recipes.make(self.recipe, data, seed, **options)
        if scale == "quick" and not ("epochs" in options and self.in_paper):
            setup.settings["epochs"] = min(setup.settings["epochs"], QUICK_EPOCHS)
        if scale == "paper" and self.in_paper:
            setup.settings |= self.paper_settings(setup)
        recipes.fit_ramp(setup)
        return setup, data

    def paper_settings(self, setup: Setup) -> dict[str, Any]:
        if self.selectivity:  # The paper gives no rate, so the recipe's stays.
            return {"epochs": 50, "batch_size": 50, "schedule": "halving"}
        rule = setup.rule
        rate = 0.001 if isinstance(rule.net.layers[0], Conv) else 0.01
        initial = rule.net.layers if isinstance(rule, Tourbillon) else rule.net.layers[:1]
        frozen = rule.net.layers[:-1] if self.options.get("frozen") else []
        rates = [0 if x in frozen else rate if x in initial else rate / 10 for x in rule.layers]
        if isinstance(rule, Tourbillon):
            rule.top_laps = 1
        epochs = self.options["epochs"] if self.keeps_epochs else 100
        return {"epochs": epochs, "batch_size": 64, "schedule": "constant", "optimiser": SGD(rates)}


@functools.lru_cache(maxsize=3)
def loaded(name: str) -> Dataset:
    return datasets.load(name)


@functools.lru_cache(maxsize=8)
def fingerprint(data: Dataset) -> str:
    return digest([data.x_train, data.y_train, data.x_test, data.y_test])


def digest(arrays: list[Any]) -> str:
    sha = hashlib.sha256()
    for array in arrays:
        sha.update(np.ascontiguousarray(array).data)
    return sha.hexdigest()[:16]


def describe(job: Job, scale: str, seed: int) -> dict[str, Any]:
    """All but the code that decides a run's result. A stored run must have the same."""
    setup, data = job.prepare(scale, seed)
    rule, phases = setup.rule, setup.rule.phases()
    return {
        "recipe": job.recipe,
        "options": {key: repr(value) for key, value in job.options.items()},
        "scale": scale,
        "asked_for": job.data,
        "data": data.name,
        "fingerprint": fingerprint(data),
        "rule": repr(rule).splitlines(),
        "phases": [
            f"{p.name} ×{p.laps}: {default_optimiser(p, rule.layers)}, budget {p.budget}, "
            f"warm-up {p.stages[-1].warm_up}"
            for p in phases
        ],
        "settings": {key: repr(value) for key, value in setup.settings.items() if key != "seed"},
        "localrules": __version__,
        "seed": seed,
        "start": digest(find(rule)),
    }


def execute(job: Job, scale: str, seed: int, device: Device) -> dict[str, Any]:
    """Train, and give what was measured as plain numbers."""
    setup, data = job.prepare(scale, seed)
    rule, started = setup.rule, time.process_time()
    settings: dict[str, Any] = setup.settings | {"device": device, "progress": False}
    try:
        history = train(rule, data, **settings)
    except Diverged as error:
        history = error.history
    run = {
        "numpy": np.__version__,
        "device": getattr(device, "__name__", device),
        "rule_name": rule.name,
        "diverged": bool(history.diverged),
        "epoch_phases": history.phases,
        "scores": {
            k: [float(f"{v:.5g}") for v in vs] for k, vs in history.items() if k != "seconds"
        },
        "cpu_seconds": round((time.process_time() - started) / max(1, history.epochs), 2),
        "parameters": sum(layer.weight.size + layer.bias.size for layer in rule.layers),
    }
    if history.diverged:
        return run
    instruments = (*job.instruments, converged_top) if job.has_readout else job.instruments
    if instruments:
        run |= {k: float(f"{v:.5g}") for k, v in measure(rule, data, *instruments).items()}
    if job.mapped:
        run |= code_map(rule, data, drawn=seed == 0 and not job.options.get("frozen"))
    return run | pictures(rule, data) if seed == 0 else run
