"""Mistakes that students make, each planted in a sound rule. `check_rule` must name every one."""

import re

import numpy as np
import pytest

from localrules import Rule, Term, rules
from localrules.backend import namespace
from localrules.testing import check_rule

SOUND = """
class Mine(Rule):
    def __init__(self, net, seed=0):
        super().__init__(net, seed)
        self.scale = 1.0

    def terms(self, x, target):
        H, layers = self.net.activities(x), self.net.layers
        posts = [target - H[-1]]
        for i in range(len(layers), 1, -1):
            error = H.back(i, posts[0], layers[i - 1].weight.mT)
            posts.insert(0, H.slope(i - 1) * error)
        return H.terms(posts)
"""
TOP, BACK = "[target - H[-1]]", "H.back(i, posts[0], layers[i - 1].weight.mT)"
HIDDEN, RETURN, START = "H.slope(i - 1) * error", "return H.terms(posts)", "self.scale = 1.0"
BUGS = {
    "output − target": (TOP, "[H[-1] - target]", "each layer helps", "target − output"),
    "hidden sign": (HIDDEN, f"{HIDDEN} * (-1 if i == len(layers) else 1)", "each layer helps", "layer [12].*(wrong sign|harm)"),
    "target left out": (TOP, "[-H[-1]]", "each layer helps", "target − output"),
    "a rate of 1000": (START, "self.optimiser, self.rate = 'sgd', 1000", "each layer helps", "rate"),
    "a rate of 0": (START, "self.rate = 0", "each layer helps", "default rate"),
    "slope one too high": ("slope(i - 1)", "slope(i)", "shapes", "softmax has no F′.*one less"),
    "slope one too low": ("slope(i - 1)", "slope(i - 2)", "shapes", "layer number 0.*1 to"),
    "back one too high": ("back(i,", "back(i + 1,", "shapes", "layer number 3.*1 to 2"),
    "loop too short": ("), 1, -1)", "), 2, -1)", "shapes", "1 posts for 2 layers"),
    "loop too long": ("), 1, -1)", "), 0, -1)", "shapes", "layer number 0"),
    "posts upside down": (RETURN, "return H.terms(posts[::-1])", "shapes", "The post of layer"),
    "terms upside down": (RETURN, f"{RETURN}[::-1]", "shapes", "bottom to top"),
    "no return": (RETURN, "H.terms(posts)", "shapes", "gave None"),
    "posts for terms": (RETURN, "return posts", "shapes", "ndarray, not a Term"),
    "a number for a layer": (RETURN, "return [Term(0, x, posts[0])]", "shapes", "layer is 0"),
    "own activity as pre": (RETURN, "return list(map(Term, layers, H[1:], posts))", "shapes", r"The pre of.*H\.pre"),
    "no transpose": (".weight.mT", ".weight", "shapes", "in terms, at: error = H.back"),
    "a mean over the batch": (HIDDEN, f"({HIDDEN}).mean(axis=-2)", "shapes", "post of layer 1"),
    "a misspelt method": ("def terms", "def term", "shapes", "must define terms"),
    "learning by hand": (RETURN, f"layers[0].weight += 0.1; {RETURN}", "no side effects", "layer 1"),
    "centring in place": (RETURN, f"x -= 0.5; {RETURN}", "no side effects", "the input"),
    "an error in place": (TOP, "[target.__isub__(H[-1])]", "no side effects", "the target"),
    "a NumPy scalar": (HIDDEN, f"{HIDDEN} / np.sqrt(2)", "dtype", "Python scalars"),
    "dividing by zero": (HIDDEN, f"{HIDDEN} / x.sum(-1, keepdims=True)", "finite", "all zeros"),
    "a pass less itself": (HIDDEN, "H[i - 1] - H[i - 1]", "hidden layers learn", "layer 1"),
    "the top term alone": (RETURN, f"{RETURN}[-1:]", "hidden layers learn", "layer 1.*missing"),
    "only the first row": (TOP, "[(target - H[-1])[..., :1, :] + 0 * target]", "row order", "Reordering"),
    "an if on an array": (RETURN, f"assert x.max() < 2; {RETURN}", "runs on CuPy", "waits"),
    "a host array": (HIDDEN, f"{HIDDEN} * np.ones(1, x.dtype)", "runs on CuPy", "namespace"),
    ".T for .mT": (".weight.mT", ".weight.T", "many runs", r"\.mT for \.T"),
    "len(x) for the batch": (HIDDEN, f"{HIDDEN} / len(x)", "many runs", r"for len\(x\)"),
    "a mean over all runs": (HIDDEN, f"{HIDDEN} * (1 + x.mean())", "many runs", "negative axes"),
    "a bias with no row axis": (HIDDEN, f"{HIDDEN} * (1 + 0.1 * layers[i - 2].bias.mean(axis=0))", "many runs", "Runs add an axis"),
    "a function kept on the rule": (START, "self.F = abs", "saving", r"rule\.F"),
    "a product by hand": (BACK, "posts[0] @ layers[i - 1].weight.mT", "convolutions", "H.back.*require_dense"),
}  # fmt: skip


def written(source, folder):
    path, scope = folder / "mine.py", {"Rule": Rule, "Term": Term, "np": np, "__name__": "mine"}
    path.write_text(source, "utf-8")
    exec(compile(source, str(path), "exec"), scope)
    return scope["Mine"]


def test_the_rule_is_sound_until_a_bug_is_planted(tmp_path):
    check_rule(written(SOUND, tmp_path))


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_named(bug, tmp_path):
    right, wrong, broken, message = BUGS[bug]
    assert SOUND.count(right) == 1
    with pytest.raises(AssertionError) as caught:
        check_rule(written(SOUND.replace(right, wrong), tmp_path))
    assert re.search(f"(?s)property '{broken}'.*{message}", str(caught.value)), caught.value


def test_a_rule_that_says_it_takes_no_convolutions_is_sound(tmp_path):
    source = SOUND.replace(BACK, "posts[0] @ layers[i - 1].weight.mT")
    said = "from localrules.rules import require_dense; require_dense(self)"
    check_rule(written(source.replace(START, said), tmp_path), examples=5)


def test_a_rule_that_sometimes_rests_is_sound():
    class Resting(rules.Backprop):
        def terms(self, x, target):
            awake = namespace(x).floor(x.sum(axis=(-2, -1), keepdims=True) * 10) % 3 == 0
            return [term._replace(post=awake * term.post) for term in super().terms(x, target)]

    check_rule(Resting, examples=8)
