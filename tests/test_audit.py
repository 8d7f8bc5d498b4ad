"""The audit finds what the code does, whatever it is called."""

import numpy as np
import pytest

from localrules import Rule, mlp, rules, sequential
from localrules.analysis import audit
from localrules.layers import Dense, Spikes, Spiking
from localrules.tourbillon import SpikingTourbillon


def verdicts(subject):
    [findings] = audit(subject).values()
    return "".join(finding.verdict for finding in findings.values())


def test_our_rules():
    found = {name: "".join(f.verdict for f in row.values()) for name, row in audit().items()}
    assert found == {
        "backprop": "✗✗✗✗✗✗✗✗",
        "fa": "✓✗✗✗✗✗✗✗",
        "dfa": "✓✓◐✗✗✗✓✗",
        "dtp": "◐✗✗✗✗✗✗✗",
        "stacked-autoencoder": "✗✗✓✗◐✗✓✓",
        "forward-forward": "✓✗✓✗✗✗✓✓",
        "tourbillon": "✓✓✓◐◐✗✓✓",
        "recirculation": "✓✓✗✗✓✗✗✗",
        "firing-rate": "✓✓✓✓✗✗✓✓",
        "scoring": "✓✗✓✓✗✗✓✓",
        "tourbillon-wide": "✓✓✓✗◐✗✓✓",
        "spiking": "✓✓✓✗◐✓✓✓",
        "fine-tuned": "✓✗✗✗✗✗✗✗",
        "weight-perturbation": "✓✓✗✗✗✗✗✗",
        "node-perturbation": "✓✓✗✗✗✗✗✗",
        "kolen-pollack": "✓✗✗✗✗✗✗✗",
        "sign-symmetry": "✗✗✗✗✗✗✗✗",
        "drtp": "✓✗✓✓✗✗✓✓",
        "predictive-coding": "✗✗✗✗✗✗✗✗",
        "oja": "✗✓✓✗◐✗✓✓",
    }


class Reads(rules.FeedbackAlignment):
    def way_back(self, i):
        return self.net.layers[i - 1].weight.T.copy()


class Mixes(rules.FeedbackAlignment):
    def way_back(self, i):
        return self.feedback[i - 2] + 0.01 * np.einsum("ij->ji", self.net.layers[i - 1].weight)


class Syncs(rules.FeedbackAlignment):
    def adapt(self, x):
        self.feedback = [2 * layer.weight.mT for layer in self.net.layers[1:]]


def holding(take):
    def make(net):
        rule = rules.FeedbackAlignment(net)
        rule.feedback = [take(layer.weight.mT) for layer in net.layers[1:]]
        return rule

    return make


@pytest.mark.parametrize("cheat", [Reads, Mixes, Syncs, holding(np.asarray), holding(np.copy)])
def test_feedback_alignment_that_secretly_uses_the_weights_is_exposed(cheat):
    assert verdicts(cheat)[0] == "✗"


@pytest.mark.parametrize("slope", [lambda h: 1 - h**2, lambda h: h > 0, lambda h: h * (1 - h)])
def test_a_slope_written_by_hand_is_found(slope):
    class ByHand(Rule):
        def __init__(self, net):
            super().__init__(net)
            unseeded = np.random.default_rng()
            self.feedback = [unseeded.normal(size=(10, 32)) for _ in net.layers[1:]]

        def terms(self, x, target):
            H = self.net.activities(x)
            error = target - H[-1]
            posts = [slope(h) * (error @ R) for h, R in zip(H[1:], self.feedback, strict=False)]
            return H.terms([*posts, error])

    assert verdicts(ByHand) == "✓✗◐✗✗✗✓✗"


def test_a_rule_that_learns_from_bits_but_sends_real_numbers_does_not_spike():
    class Spiking(Rule):
        def terms(self, x, target):
            terms = self.net.activities(x).terms(self.net.activities(x)[1:])
            return [term._replace(pre=(term.pre > 0).astype(x.dtype)) for term in terms]

    assert verdicts(Spiking)[5] == "✗"


def test_spikes_are_found_under_any_rule():
    def make(net):
        layers = [Dense(layer.n_out, Spiking(Spikes(1))) for layer in net.layers]
        return rules.DirectFeedbackAlignment(sequential(net.n_in, layers, dtype=net.dtype))

    assert verdicts(make)[5] == "✓"


def test_a_rule_is_audited_with_its_own_settings():
    net = mlp([4, 3, 2])
    assert verdicts(rules.DirectFeedbackAlignment(net, slope=True))[1] == "✗"
    assert verdicts(rules.DifferenceTargetPropagation(net, gradient=False))[0] == "✓"
    assert verdicts(SpikingTourbillon(net, order="asynchronous")) == "✓✓✓◐◐✓✓✓"
    hidden = mlp([4, 3], output="tanh")
    assert verdicts(rules.Scoring(hidden, learn_masks=True))[0] != "✓"
    assert verdicts(rules.ForwardForward(net, hard=True))[2] != "✓"


def test_the_table_shows_the_claim_the_evidence_and_what_is_only_declared():
    table = audit()
    assert (table.cell("fa", "F′"), table.cell("tourbillon", "Clocked")) == ("✗ (✓) ≠", "◐* (✓) ≠")
    assert "reads Wᵀ of layers 2, 3, 4" in repr(table)
    assert "reads Wᵀ of layers 2, 3, 4" in table._repr_html_()


def test_a_name_stays_text():
    assert "<b>" not in audit({"<b>mine": rules.Backprop})._repr_html_()
