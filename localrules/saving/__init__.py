"""Save a rule with its network, its scaling and its training state, and load it again."""

from localrules.saving.archive import FORMAT, load, save

__all__ = ["FORMAT", "load", "save"]
