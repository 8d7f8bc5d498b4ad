"""Which weights stand in for which transposes, for the `alignment` instrument to compare."""

from localrules.backend import Array
from localrules.network import Network


def mirrored_weights(net: Network) -> dict[int, tuple[Array, Array]]:
    """In an autoencoder: each decoder's W, and the transpose of the encoder that it mirrors."""
    pairs = {}
    for i in range(1, len(net.layers) // 2 + 1):
        decoder, transpose = net.layers[-i].weight, net.layers[i - 1].transposed()
        if decoder.shape == transpose.shape:
            pairs[i] = decoder, transpose
    return pairs
