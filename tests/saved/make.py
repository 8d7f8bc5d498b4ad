"""Save a small example of each recipe in today's format: python tests/saved/make.py

Run it once for each new format, and keep the files of the older ones as they are.
"""

import inspect
import json
from pathlib import Path

import numpy as np

from localrules import datasets, recipes, save, saving

LARGEST = 70_000  # In bytes. A recipe whose widths are fixed can be larger, and is left out.
FOLDER = Path(__file__).parent / f"recipes{saving.FORMAT}"
LIKE_ANOTHER = ["converted", "stacked-autoencoder", "weight-perturbation", "tourbillon"]
VARIANTS = {
    "three runs": ("linear", {"runs": 3}),
    "two rates": ("oja", {"runs": [0.1, 1]}),
    "asynchronous": ("tourbillon", {"order": "asynchronous", "labels": 0.5}),
}


def pictures():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=40)
    x = 200 * rng.random((2, 8, 8, 1))[y] + 55 * rng.random((40, 8, 8, 1))
    return x.round(), np.array(["no", "yes"])[y]


def main():
    (x, y), answers = pictures(), {}
    small = {"hidden": [4, 3], "depth": 1, "units": [3, 4], "batches": 3, "style": "textures"}
    for name, (recipe, options) in ({r: (r, {}) for r in recipes.RECIPES} | VARIANTS).items():
        if name in LIKE_ANOTHER:
            continue
        own = inspect.signature(recipes.RECIPES[recipe]).parameters
        options = options | {key: value for key, value in small.items() if key in own}
        step = 1 if recipe == "tourbillon-wide" else 4
        rows = x[:, ::step, ::step]
        rule, history = recipes.run(recipe, datasets.from_arrays(rows, y), epochs=2, **options)
        path = FOLDER / f"{name.replace(' ', '-')}.npz"
        save(rule, path)
        if path.stat().st_size > LARGEST:
            path.unlink()
            continue
        answers[path.stem] = {
            "step": step,
            "predictions": rule.predict(rows[:2]).astype(float).round(4).tolist(),
            "last score": float(history.mean(history.headline)[-1]),
        }
    (FOLDER / "answers.json").write_text(json.dumps(answers) + "\n", "utf-8")


if __name__ == "__main__":
    main()
