"""Run the tests on a GPU, then time it against this machine's CPU, and PyTorch if it is here.

python benchmarks/gpu.py
"""

import importlib.util
import subprocess
import sys
from pathlib import Path

from cases import CASES
from scaling import seconds

from localrules import backend, train

TESTS = [
    "laws",
    *(f"test_{n}.py" for n in ["training", "runs", "optimisers", "instruments", "saving"]),
    *(f"test_{n}.py" for n in ["trainer", "training_state", "outside_rules"]),
]
NAMES = ["backprop small", "backprop large", "recirculation large", "backprop conv-small"]


def rows_a_second(case, data, device, runs):
    rule, options = case.make(), {"optimiser": case.optimiser, "device": device, "progress": False}
    history = train(rule, data, 2, runs=runs, **options)  # The first epoch compiles kernels.
    first, second = history["seconds"]
    return (runs or 1) * len(data.x_train) / (second - first), history[history.headline][-1]


def pytorch_rows_a_second(case, data):
    if not importlib.util.find_spec("torch"):
        return "not installed"
    import torch
    from peer_loop import Peer

    if not torch.cuda.is_available():
        return "no CUDA"
    peer = Peer(case.make(), case.optimiser, autograd=True, device="cuda")
    took = min(seconds(lambda: peer.train(data, case.batch_size)) for _ in range(2))
    return f"{len(data.x_train) / took:,.0f}"


def table(device, runs=64, rows=None):
    print(f"| Rows a second | CPU | GPU | GPU, runs={runs} | ÷ CPU | Eager PyTorch | Score gap |")
    print("|---|---|---|---|---|---|---|")
    for name in NAMES:
        case = CASES[name]
        data = case.data(rows)
        cpu, score = rows_a_second(case, data, "cpu", None)
        one, _ = rows_a_second(case, data, device, None)
        many, scores = rows_a_second(case, data, device, runs)
        speeds = f"{cpu:,.0f} | {one:,.0f} | {many:,.0f} | {many / cpu:.1f}"
        print(
            f"| {name} | {speeds} | {pytorch_rows_a_second(case, data)} | {scores[0] - score:.1e} |"
        )


if __name__ == "__main__":
    try:
        cupy = backend.module_for("cuda")
    except RuntimeError as error:
        sys.exit(str(error))
    tests = [sys.executable, "-m", "pytest", "-q", "--gpu", *(f"tests/{name}" for name in TESTS)]
    status = subprocess.call(tests, cwd=Path(__file__).parents[1])
    print(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode(), "CuPy", cupy.__version__)
    table("cuda")
    sys.exit(status)
