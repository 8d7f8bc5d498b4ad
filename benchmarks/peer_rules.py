"""Each rule twice in PyTorch: `loss` as autograd's users write it, and `terms` for a bare loop."""

import torch
import torch.nn.functional as F
from peer_layers import Layer, RandomBackward

from localrules.rules.forward_forward import LABEL


def top_loss(layer, z, target):
    """The loss whose slope at z is H_L − T."""
    if layer.name == "softmax":
        return F.cross_entropy(z, target)
    if layer.name == "sigmoid":
        return F.binary_cross_entropy_with_logits(z, target, reduction="sum") / len(z)
    return F.mse_loss(z, target, reduction="sum") / (2 * len(z))


def pushed(z, post):
    """A surrogate loss whose slope at z is −post."""
    return -(z * post.detach()).sum() / len(z)


class Backprop:
    def __init__(self, rule, layer_for):
        self.rule = rule
        self.net = [layer_for(*pair) for pair in zip(rule.net.layers, rule.net.steps, strict=True)]
        self.layers, self.tensor = list(self.net), self.net[0].tensor
        self.prepare()

    def prepare(self):
        self.feedback = [layer.weight for layer in self.net[1:]]

    def forward(self, x):
        pres, H = [], [x]
        for layer in self.net:
            pres.append(layer.arrive(H[-1]))
            H.append(layer.F(layer.drive(pres[-1])))
        return pres, H

    def predict(self, x):
        for layer in self.net:
            x = layer(x, learning=False)
        return x

    def terms(self, x, target):
        pres, H = self.forward(x)
        B = [target - H[-1]]
        for i in range(len(self.net) - 1, 0, -1):
            error = self.net[i].back_through_steps(self.net[i].back(B[0], self.feedback[i - 1]))
            B.insert(0, self.net[i - 1].slope(H[i]) * error)
        return list(zip(self.net, pres, B, strict=True))

    def drive(self, i, pre):
        return self.net[i].drive(pre)

    def loss(self, x, target):
        for i, layer in enumerate(self.net):
            z = self.drive(i, layer.arrive(x))
            x = layer.F(z) if i + 1 < len(self.net) else None
        return top_loss(layer, z, target)


class FeedbackAlignment(Backprop):
    def prepare(self):
        pairs = zip(self.net[1:], self.rule.feedback, strict=True)
        self.feedback = [layer.converted(R.T) for layer, R in pairs]

    def drive(self, i, pre):
        layer = self.net[i]
        if i == 0:
            return layer.drive(pre)
        return RandomBackward.apply(pre, layer.weight, layer.bias, layer, self.feedback[i - 1])


class Local(Backprop):
    """For rules in which no gradient crosses a layer."""

    def drives(self, x):
        Z, H = [], [x]
        for layer in self.net:
            Z.append(layer.drive(layer.arrive(H[-1].detach())))
            H.append(layer.F(Z[-1]))
        return Z, H


class DirectFeedbackAlignment(Local):
    def prepare(self):
        self.feedback = [self.tensor(R) for R in self.rule.feedback]

    def terms(self, x, target):
        pres, H = self.forward(x)
        error = target - H[-1]
        return list(zip(self.net, pres, [*(error @ R for R in self.feedback), error], strict=True))

    def loss(self, x, target):
        Z, H = self.drives(x)
        error = (target - H[-1]).detach()
        hidden = sum(pushed(z, error @ R) for z, R in zip(Z, self.feedback, strict=False))
        return hidden + top_loss(self.net[-1], Z[-1], target)


class Recirculation(Local):
    def posts(self, H):
        later, posts = H[-1], []
        for layer, h in zip(self.net[:-1], H[1:], strict=False):
            later = layer(later)
            posts.append(h - later)
        return posts

    def terms(self, x, target):
        pres, H = self.forward(x)
        return list(zip(self.net, pres, [*self.posts(H), x - H[-1]], strict=True))

    def loss(self, x, target):
        Z, H = self.drives(x)
        with torch.no_grad():
            posts = self.posts(H)
        return sum(map(pushed, Z, posts)) + top_loss(self.net[-1], Z[-1], x)


class Scoring(Local):
    def prepare(self):
        self.masks = [self.tensor(M) for M in self.rule.masks]

    def predict(self, x):
        return super().predict(x) @ self.masks[-1]

    def post(self, layer, h, M, target):
        return layer.slope(h) * ((target - (h @ M).softmax(1)) @ M.T)

    def terms(self, x, target):
        pres, H = self.forward(x)
        rows = zip(self.net, pres, H[1:], self.masks, strict=True)
        return [(layer, pre, self.post(layer, h, M, target)) for layer, pre, h, M in rows]

    def loss(self, x, target):
        pairs = zip(self.drives(x)[1][1:], self.masks, strict=True)
        return sum(F.cross_entropy(h @ M, target) for h, M in pairs)


class FiringRate(Scoring):
    def post(self, layer, h, M, target):
        role = target @ M.T
        return role * ((role > 0) & (h < self.rule.threshold) | (role < 0) & (h > 0))

    def loss(self, x, target):
        Z, H = self.drives(x)
        rows = zip(Z, H[1:], self.masks, strict=True)
        return sum(pushed(z, self.post(None, h.detach(), M, target)) for z, h, M in rows)


class DifferenceTargetPropagation(Local):
    def prepare(self):
        self.inverses = [Layer(G, [], self.net[0].device) for G in self.rule.inverses]
        self.layers += self.inverses

    def jitter(self, h):
        return 0.2 * torch.randn_like(h)

    def targets(self, H, target):
        Y = [H[-2] + self.rule.step * (target - H[-1]) @ self.net[-1].weight]
        for i in range(len(self.inverses), 0, -1):
            G = self.inverses[i - 1]
            Y.insert(0, H[i] + G(Y[0]) - G(H[i + 1]))
        return Y

    def jittered(self, H):
        noisy = [H[i] + self.jitter(H[i]) for i in range(1, len(self.inverses) + 1)]
        return [(G, h, f(h)) for G, h, f in zip(self.inverses, noisy, self.net[1:], strict=False)]

    def terms(self, x, target):
        pres, H = self.forward(x)
        rows = zip(self.net, self.targets(H, target), H[1:], strict=False)
        posts = [*((Y - h) * layer.slope(h) for layer, Y, h in rows), target - H[-1]]
        terms = list(zip(self.net, pres, posts, strict=True))
        for G, h, above in self.jittered(H):
            guess = G(above)
            terms.append((G, above, (h - guess) * G.slope(guess)))
        return terms

    def loss(self, x, target):
        Z, H = self.drives(x)
        with torch.no_grad():
            Y, jittered = self.targets(H, target), self.jittered(H)
        pairs = [*zip(H[1:], Y, strict=False), *((G(above), h) for G, h, above in jittered)]
        squares = sum(F.mse_loss(a, b, reduction="sum") for a, b in pairs) / (2 * len(x))
        return squares + top_loss(self.net[-1], Z[-1], target)


class ForwardForward(Backprop):
    """With a softmax readout."""

    def prepare(self):
        self.label = Layer(self.rule.label, [], self.net[0].device)
        self.layers.append(self.label)

    def negatives(self, target):
        wrong = torch.multinomial(1 - target, 1)[:, 0]
        return F.one_hot(wrong, target.shape[1]).float()

    def run(self, image, drive, label):
        result = [(image, self.net[0].F(drive + self.label.drive(LABEL * label)))]
        for layer in self.net[1:-1]:
            pre = normalised(result[-1][1].detach())
            result.append((pre, layer(pre)))
        return result

    def start(self, x):
        image = x
        drive, classes = self.net[0].drive(image), self.rule.classes
        with torch.no_grad():
            neutral = self.run(image, drive, x.new_full((1, classes), 1 / classes))
        return image, drive, normalised(neutral[-1][1])

    def predict(self, x):
        return self.net[-1](self.start(x)[2])

    def goodness(self, h):
        return (h * h).sum(1, keepdim=True) - h.shape[1]

    def terms(self, x, target):
        image, drive, top = self.start(x)
        guess = self.net[-1](top)
        wrong = self.negatives(target)
        terms = [(self.net[-1], top, target - guess)]
        passes = self.run(image, drive, target), self.run(image, drive, wrong)
        for layer, (pre_p, p), (pre_n, n) in zip(self.net, *passes, strict=False):
            up = 2 * torch.sigmoid(-self.goodness(p)) * p * layer.slope(p)
            down = -2 * torch.sigmoid(self.goodness(n)) * n * layer.slope(n)
            if layer is self.net[0]:
                terms += [(layer, image, up + down), (self.label, LABEL * target, up)]
                terms.append((self.label, LABEL * wrong, down))
            else:
                terms += [(layer, pre_p, up), (layer, pre_n, down)]
        return terms

    def loss(self, x, target):
        image, drive, top = self.start(x)
        z = self.net[-1].drive(top)
        wrong = self.negatives(target)
        loss = F.cross_entropy(z, target)
        for sign, label in (-1, target), (1, wrong):
            for _, h in self.run(image, drive, label):
                loss = loss + F.softplus(sign * self.goodness(h)).mean()
        return loss


def normalised(x):
    return F.rms_norm(x, x.shape[1:], eps=1e-12)
