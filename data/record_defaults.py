"""Run the grid of defaults and the long runs of recirculation into data/results/defaults.

python data/record_defaults.py     run what is missing; delete a file to run all of it again

Then `python data/record_results.py --page` writes the tables.
"""

import json

from localrules.experiments import defaults_tables, drift, grid
from localrules.files import replacing
from localrules.sweeps import in_parallel


def record(name, function, calls):
    path = defaults_tables.FOLDER / f"{name}.json"
    found = defaults_tables.recorded(name) if path.exists() else {}
    missing = [call for call in calls if call not in found]
    for call, result in zip(missing, in_parallel(function, missing), strict=True):
        found[call] = result
        lines = ",\n".join(json.dumps([own, found[own]]) for own in calls if own in found)
        with replacing(path) as file:
            file.write(f"[\n{lines}\n]\n".encode())


if __name__ == "__main__":
    record("grid", grid.run_cell, grid.CELLS)
    record("drift", drift.run_case, drift.CASES)
