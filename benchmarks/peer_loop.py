"""What `localrules.train` does in one epoch of each phase, in PyTorch."""

import math

import peer_rules
import torch
import torch.nn.functional as F
from peer_layers import Layer

from localrules import Adam
from localrules.rules.prediction import reconstructs
from localrules.tourbillon import Tourbillon
from localrules.training.task import TRAIN_ROWS


class Peer:
    def __init__(self, rule, optimiser, autograd, device="cpu"):
        self.rule, self.autograd, self.device, self.built = rule, autograd, device, {}
        self.rate, self.adam, self.memory = optimiser.rate, isinstance(optimiser, Adam), {}
        self.stack = isinstance(rule, Tourbillon)
        inner = [phase.stages[0].rule for phase in rule.phases()]
        self.phases = [getattr(peer_rules, own.name)(own, self.layer_for) for own in inner]
        for phase in self.phases:
            parameters = [p for layer in phase.layers for p in (layer.weight, layer.bias)]
            if autograd:
                make = torch.optim.Adam if self.adam else torch.optim.SGD
                phase.optimiser = make([p.requires_grad_() for p in parameters], self.rate)

    def layer_for(self, layer, steps):
        return self.built.setdefault(layer, Layer(layer, steps, self.device))

    def step(self, index, x, target, count):
        phase = self.phases[index]
        with torch.no_grad():
            for below in self.phases[:index]:
                x = below.net[0](x)
            if count % 8 == 0:
                self.adapt(phase.net, x)
        target = x if reconstructs(phase.rule) else target
        if self.autograd:
            phase.optimiser.zero_grad()
            phase.loss(x, target).backward()
            phase.optimiser.step()
        else:
            for layer, pre, post in phase.terms(x, target):
                self.update(layer, pre, post, count + 1)

    def adapt(self, net, x):
        last = max((i for i, layer in enumerate(net) if layer.mean is not None), default=-1)
        for i, layer in enumerate(net[: last + 1]):
            if layer.mean is not None:
                layer.batches += 1
                shift = (x.mean(0) - layer.mean) * max(1 / layer.batches, 0.02)
                layer.mean += shift
                layer.bias.addmv_(layer.weight, shift, alpha=float(layer.batches > 1))
            x = layer(x, learning=False) if i < last else x

    def update(self, layer, pre, post, count):
        alpha = self.rate / len(pre)
        if not self.adam and not layer.conv:
            layer.weight.addmm_(post.T, pre, alpha=alpha)
            layer.bias.add_(post.sum(0), alpha=alpha)
            return
        for p, delta in zip((layer.weight, layer.bias), layer.correlate(pre, post), strict=True):
            if not self.adam:
                p.add_(delta, alpha=alpha)
                continue
            if p not in self.memory:
                self.memory[p] = torch.zeros_like(p), torch.zeros_like(p)
            m, v = self.memory[p]
            m.lerp_(delta, 0.1)
            v.mul_(0.999).addcmul_(delta, delta, value=0.001)
            root = math.sqrt(1 - 0.999**count)
            step = self.rate * root / (1 - 0.9**count)
            p.addcdiv_(m, v.sqrt().add_(1e-8 * len(pre) * root), value=step)

    @torch.no_grad()
    def score(self, x, y):
        """The same readouts as `train` makes."""
        total = 0.0
        for rows, labels in zip(x.split(1000), y.split(1000), strict=True):
            h = rows
            for phase in self.phases[:-1]:
                h = phase.net[0](h)
            out = self.phases[-1].predict(h)
            total += (
                F.mse_loss(out, rows)
                if reconstructs(self.rule)
                else (out.argmax(1) == labels).sum()
            )
            for phase in self.phases[-2::-1]:
                h = phase.net[1](h)
            total += F.mse_loss(h, rows) if self.stack else 0
        return float(total)

    def train(self, data, batch_size):
        arrays = data.x_train, data.y_train, data.x_test, data.y_test
        x, y, x_test, y_test = (torch.as_tensor(a, device=self.device) for a in arrays)
        every = math.ceil(len(x) / TRAIN_ROWS)
        for index in range(len(self.phases)):
            for count, rows in enumerate(
                torch.randperm(len(x), device=self.device).split(batch_size)
            ):
                self.step(index, x[rows], F.one_hot(y[rows], 10).float(), count)
            self.score(x[::every], y[::every])
            self.score(x_test, y_test)
