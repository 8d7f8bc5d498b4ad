"""Time the import, ten times the data, many runs at once, and recirculation's first batches."""

import statistics
import subprocess
import sys
import time
import tracemalloc

from cases import CASES

from localrules import autoencoder, datasets, mlp, rules, train


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def import_seconds(module):
    code = f"import time; t = time.perf_counter(); import {module}; print(time.perf_counter() - t)"
    return float(subprocess.check_output([sys.executable, "-c", code]))


def imports():
    ratios = [import_seconds("localrules") / import_seconds("numpy") for _ in range(15)]
    print(f"import localrules ÷ import numpy: {statistics.median(ratios):.2f}")


def tenfold(name, rows):
    case, found = CASES[name], []
    for data in case.data(rows), case.data(10 * rows):

        def work(data=data):
            train(case.make(), data, 1, optimiser=case.optimiser, progress=False)

        size = (data.x_train.nbytes + data.x_test.nbytes) / 1e6
        found.append((peak_megabytes(work), size, min(seconds(work) for _ in range(2))))
    sizes = " and ".join(f"{peak:.0f} MB beyond {size:.0f} MB of data" for peak, size, _ in found)
    print(f"{name}, ten times the rows: {found[1][2] / found[0][2]:.1f}× the time; {sizes}")


def many_runs():
    data = CASES["backprop small"].data(6400)

    def work(runs):
        return seconds(lambda: train(rules.Backprop(mlp([784, 32, 10])), data, 2, runs=runs))

    print(f"16 runs of 784-32-10 at once ÷ one by one: {work(16) / (16 * work(None)):.2f}")


def first_batches(batches=100):
    try:
        full = datasets.load("mnist")
    except FileNotFoundError as error:
        return print(error)
    data = datasets.from_arrays(full.x_train[: 64 * batches], None, full.x_test, None)
    history = train(rules.Recirculation(autoencoder([784, 256, 784])), data, 1)
    error, took = history["test_mse"][-1], history["seconds"][-1]
    print(f"Recirculation on MNIST after {batches} batches: MSE {error:.4f} in {took:.2f} s")


if __name__ == "__main__":
    imports()
    tenfold("recirculation large", 6000)
    tenfold("recirculation conv-large", 1000)
    many_runs()
    first_batches()
