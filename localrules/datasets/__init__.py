"""Arrays from files, and from you."""

from localrules.datasets.catalogue import NAMES
from localrules.datasets.dataset import Dataset, from_arrays, one_hot
from localrules.datasets.files import DamagedFile
from localrules.datasets.public import fetch, load, read_idx

__all__ = [
    "NAMES",
    "DamagedFile",
    "Dataset",
    "fetch",
    "from_arrays",
    "load",
    "one_hot",
    "read_idx",
]
