"""A stored run is never stale, and no finished run is lost."""

import importlib
import subprocess
import sys

import pytest

from localrules import History, experiments, mlp, recipes, rules
from localrules.experiments import store
from localrules.experiments.jobs import Job
from localrules.recipes.setup import Setup
from localrules.sweeps import sweep

LINEAR = Job("linear", "mnist")
MINE = """
from localrules import rules
SIGN = {sign}
def post(error):
    return {factor} * SIGN * error
class Mine(rules.Backprop):
    def terms(self, x, target):
        H = self.net.activities(x)
        return H.terms([post(H.error(target))])
"""


@pytest.fixture(autouse=True)
def empty_store(tmp_path, monkeypatch):
    monkeypatch.setenv("LOCALRULES_DATA", str(tmp_path))


def outcome(job, workers=1):
    result = store.run([job], "quick", "cpu", workers)[job.name]
    return result.values("test_accuracy").mean() > 0.8, result.stored


@pytest.mark.parametrize("workers", [1, 2])
def test_a_patch_to_one_of_our_rules_makes_a_new_run(workers, monkeypatch):
    assert [outcome(LINEAR, workers) for _ in "ab"] == [(True, 0), (True, 2)]
    with monkeypatch.context() as patch:
        patch.setattr(rules.Backprop, "terms", lambda self, x, target: [])
        assert outcome(LINEAR, workers) == (False, 0)
    assert outcome(LINEAR, workers) == (True, 2)


def test_an_edit_to_a_users_file_counts_once_it_is_loaded(tmp_path, monkeypatch):
    def recipe(data, seed):
        import my_rule

        return Setup(my_rule.Mine(mlp([784, 10], seed=seed)), epochs=4)

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setitem(recipes.RECIPES, "mine", recipe)
    job, path = Job("mine", "mnist"), tmp_path / "my_rule.py"
    path.write_text(MINE.format(sign=1, factor=1))
    assert outcome(job) == (True, 0)
    path.write_text(MINE.format(sign=-1, factor=1))
    assert outcome(job) == (True, 2)  # The old code is still the code that would run.
    importlib.reload(sys.modules["my_rule"])
    assert outcome(job) == (False, 0)
    path.write_text(MINE.format(sign=-1, factor=-1))
    importlib.reload(sys.modules["my_rule"])
    assert outcome(job) == (True, 0)
    del sys.modules["my_rule"]


def test_the_same_code_has_the_same_key_in_another_process_and_after_use():
    outcome(LINEAR)
    code = "from localrules.experiments.jobs import Job; print(Job('fa', 'mnist').code())"
    other = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert other.strip() == Job("fa", "mnist").code()


def test_a_report_says_what_came_from_the_store():
    first, again = (experiments.reproduce("tourbillon-figA3", jobs=1) for _ in "ab")
    assert "store" not in repr(first)
    assert "8 of 8 runs came from the store" in repr(again)


@pytest.mark.parametrize("runs", ["[]", "null", "[{}]", "[3]"])
def test_a_result_with_no_whole_run_is_named(runs, tmp_path):
    (tmp_path / "run.json").write_text(f'{{"format":1,"runs":{runs}}}')
    with pytest.raises(ValueError, match=r"run\.json is damaged"):
        store.read(tmp_path / "run.json")


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_failed_run_of_a_sweep_keeps_the_others(jobs, blobs):
    with pytest.warns(UserWarning, match=r"\[0\].*failed"):
        results = sweep("fa", blobs, {"hidden": [[4], [0], [5]]}, jobs=jobs, epochs=1)
    assert [history.epochs for _, history in results] == [1, 0, 1]
    with pytest.raises(KeyError, match="size must be"):
        results[1][1]["test_accuracy"]
    with pytest.raises(ValueError, match="Unknown option"):
        sweep("fa", blobs, {"widht": [1, 2]}, jobs=jobs)


def test_ctrl_c_in_a_sweep_keeps_the_finished_runs():
    def recipe(data, seed):
        if seed == 2:
            raise KeyboardInterrupt
        return History(str(seed))

    with pytest.raises(KeyboardInterrupt) as stopped:
        sweep(recipe, None, {"seed": range(4)}, jobs=1)
    assert [history.name for _, history in stopped.value.finished] == ["0", "1"]
