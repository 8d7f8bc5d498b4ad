"""Check that both PyTorch peers make the update that localrules makes."""

import copy

import numpy as np
import torch
from peer_loop import Peer

from localrules import Trainer, one_hot
from localrules.layers import Dropout


def disagreement(case, autograd):
    """The largest relative difference in any layer's change of weight, after one step a phase."""
    rule, data = case.make(), case.data(64)
    for part in rule.net.parts:
        if isinstance(part, Dropout):  # The two libraries draw different masks: keep every unit.
            part.p, part.masks.pool[...] = 0.0, 1
    optimiser = copy.copy(case.optimiser)
    optimiser.rate = 0.01
    x, target = data.x_train, one_hot(data.y_train)
    peer, worst = Peer(rule, optimiser, autograd), 0.0
    for index, (phase, theirs) in enumerate(zip(rule.phases(), peer.phases, strict=True)):
        share_draws(phase.stages[0].rule, theirs, x, target)
        before = [layer.converted(layer.source.weight) for layer in theirs.layers]
        Trainer(rule, optimiser, phase=phase).step(x, target)
        peer.step(index, torch.tensor(x), torch.tensor(target), 0)
        for layer, old in zip(theirs.layers, before, strict=True):
            ours = layer.converted(layer.source.weight)
            worst = max(worst, float((layer.weight.detach() - ours).norm() / (ours - old).norm()))
    return worst


def share_draws(rule, peer, x, target):
    if hasattr(rule, "jitter"):
        noise = copy.deepcopy(rule.jitter)
        peer.jitter = lambda h: torch.tensor(noise.like(h))
    if hasattr(rule, "negatives"):
        wrong = np.roll(target, 1, axis=1)
        rule.negatives, peer.negatives = lambda *_: wrong, lambda *_: torch.tensor(wrong)
