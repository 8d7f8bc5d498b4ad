"""Run every experiment at `full` scale into data/results, and write the page that shows them.

python data/record_results.py           run, or resume, and then write
python data/record_results.py --page    only write the page and its picture, from the files
"""

import sys
from pathlib import Path

from localrules import experiments, plot
from localrules.experiments import figures, store
from localrules.plot.style import axes, new_figure

DOCS = Path(__file__).parents[1] / "docs"
METHOD = """# Results

Every published number beside ours, with a verdict on each claim. `python data/record_results.py`
makes this page from `data/results/`, where each run has its settings, seed, versions and the
fingerprint of its data. `localrules reproduce NAME --recorded` draws the figure.

- Each number is the last epoch of a [recipe](recipes.md), as a mean ± standard deviation over
  seeds. Recipes were tuned on a sixth of the training rows, held out.
- We use local helpers, and far fewer epochs than the papers. `--scale paper` runs their epochs and
  rates with the same helpers. It has not been recorded.
- Training scores are on 5,000 random rows.
- Our CIFAR-10 had been through JPEG. That smooths it, so its reconstruction errors are lower than
  they would be on the original, and do not compare with the paper's to the digit.
- "Raw pixels" is a softmax on the inputs. "Frozen" networks keep their random encoders, with the
  same helpers. Neither paper has these controls.
- Pictures show the bundled samples' test images. The MNIST ones may be among the full set's
  training rows, so judge by the numbers.
- The `beyond-` experiments are in neither paper: their claims are the papers' open questions, and
  our own targets. [The wide recipe](recipes.md#the-wide-recipe) describes its frozen controls.
- CPU seconds are on one core of an AMD EPYC.
- In `rules`, the published figures for the feedback alignments, target propagation and
  Forward-Forward are the [best that we know of](rules.md#sources), some from larger networks.
"""


def page():
    sections = [METHOD]
    for name, experiment in experiments.EXPERIMENTS.items():
        if text := experiments.recorded(name).markdown():
            sections.append(f"## {name}\n\n{experiment.title}.\n\n{text}\n")
    return "\n".join(sections)


def picture():
    figure = new_figure(11, 3.3)
    left, right = figure.subfigures(1, 2, width_ratios=[1.25, 1])
    stacks = experiments.recorded("tourbillon-fig7").drawn
    lines = figures.picture_lines([pair for pair in stacks if pair[0].key == "test_mse"])
    plot.images(
        {key.replace("stack of 3", "rebuilt"): line for key, line in lines.items()}, on=left
    )
    left.suptitle("Through 64 units and back, learnt with no labels and no backprop", size="medium")
    ax = axes(right.subplots())[1]
    figures.dots(ax, experiments.recorded("rules").drawn, as_error=True)
    ax.set_xlabel("MNIST test error (%)")
    right.suptitle("Our recipes (dots) and the published figures (rings)", size="medium")
    figure.savefig(DOCS / "headline.png", dpi=100, bbox_inches="tight")


if __name__ == "__main__":
    if sys.argv[1:] != ["--page"]:
        for name, result in experiments.reproduce_all(scale="full")[0].results.items():
            store.write(store.RECORDED / f"{name}.json", result.runs)
    (DOCS / "results.md").write_text(page(), "utf-8")
    picture()
