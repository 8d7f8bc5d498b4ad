"""Property tests for any rule. Needs Hypothesis, which the `test` and `lessons` extras install."""

from localrules.testing import standin
from localrules.testing.contract import PROPERTIES, check_rule
from localrules.testing.strategies import batches, convolutions, networks, problems, targets

__all__ = [
    "PROPERTIES",
    "batches",
    "check_rule",
    "convolutions",
    "networks",
    "problems",
    "standin",
    "targets",
]
