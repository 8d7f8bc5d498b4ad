"""The command line and the recipes behind it."""

import json
import subprocess
import sys

import pytest
from helpers import ctrl_c_at

from localrules import load, recipes
from localrules.cli import main
from localrules.datasets import from_arrays

SLOW = {"weight-perturbation": 0.13, "node-perturbation": 0.5}  # Noise needs many epochs.


@pytest.mark.parametrize("name", recipes.RECIPES)
def test_each_recipe_learns_real_digits(name, capsys):
    assert main(["train", name, "--epochs", "2", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["seconds"] > 0
    if "test_accuracy" in result:
        assert result["test_accuracy"] > SLOW.get(name, 0.8)
    else:
        assert result["test_mse"] < 0.04


@pytest.mark.parametrize("name", ["recirculation", "stack", "converted-u-net", "fa-autoencoder"])
def test_recipes_convolve_colour_images(name, digits):
    x = digits.x_train[:900].reshape(300, 3, 28, 28).transpose(0, 2, 3, 1)[:, 6:22, 6:22]
    rule, history = recipes.run(name, from_arrays(x, None, x[:50], None), epochs=5)
    assert "Conv" in repr(rule)
    assert history["test_mse"][-1] < 0.5 * x.var()


def test_the_command_is_the_python_call(capsys):
    main(
        [
            "train",
            "fa",
            "--epochs",
            "1",
            "--seed",
            "3",
            "--labels",
            "0.5",
            "--set",
            "hidden=[9]",
            "--json",
        ]
    )
    history = recipes.run("fa", seed=3, epochs=1, labels=0.5, hidden=[9])[1]
    assert json.loads(capsys.readouterr().out)["test_accuracy"] == history["test_accuracy"][-1]


@pytest.mark.parametrize(
    "command, message",
    [
        ("train hebb", "Unknown recipe 'hebb'"),
        ("train fa --data mnist --root nowhere", "localrules fetch mnist"),
        ("train fa --epochs 0", "epochs must be"),
        ("train stack --set depth=9", "depth must be from 1 to 4"),
        ("fetch imagenet", "Unknown data set"),
    ],
)
def test_an_error_is_one_message_and_a_failing_status(command, message, capsys):
    assert main(command.split()) == 1
    printed = capsys.readouterr()
    assert message in printed.err
    assert not printed.out


def test_ctrl_c_keeps_a_finished_rule_and_saves_the_half_trained_one_beside_it(tmp_path, capsys):
    path = tmp_path / "rule.npz"
    command = ["train", "linear", "--epochs", "3", "--save", str(path)]
    assert main(command) == 0
    finished = path.read_bytes()
    with ctrl_c_at(100):
        assert main(command) == 130
    assert path.read_bytes() == finished
    assert "rule.interrupted.npz" in capsys.readouterr().err
    assert load(tmp_path / "rule.interrupted.npz").history.epochs == 1


def test_audit_prints_in_any_locale(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    output = subprocess.check_output(
        [sys.executable, "-m", "localrules", "audit"], encoding="utf-8"
    )
    assert "✗ W transport" in output


def test_importing_loads_nothing_heavy():
    code = "import sys, localrules; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "cupy", "sklearn", "pooch", "joblib", "tqdm"} & set(loaded)
