"""Sign symmetry: the way back shares the signs of the weights, and not their sizes."""

import math

from localrules.backend import Array, namespace
from localrules.rules.backprop import Backprop


class SignSymmetry(Backprop):
    """Backprop with sign(W_iᵀ) for W_iᵀ: B_{i−1} = F′ ∘ sign(W_iᵀ) B_i. (Liao et al. 2016)

    One bit of each weight is still transported. The signs are scaled to keep the error's size.
    """

    def way_back(self, i: int) -> Array:
        exact = super().way_back(i)
        return namespace(exact).sign(exact) / math.sqrt(exact.shape[-1])
