"""A record of all that an object holds at one moment, which can be put back."""

from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from localrules.backend import Array, is_array
from localrules.state import Path, is_closed, walk


class Snapshot:
    """Unlike a copy, it goes back into the very objects that it came from. So every reference to
    a layer or to its weights stays good."""

    def __init__(self, thing: object, arrays: bool = True) -> None:
        """`arrays=False` notes which arrays `thing` holds, but not the numbers in them."""
        parts = walk(thing)
        self.paths = {path: id(part) for path, part in parts if is_array(part)}
        self.arrays: dict[int, tuple[Array, Array]] = {}
        self.generators: list[tuple[np.random.Generator, Any]] = []
        self.containers: list[tuple[Any, Any]] = []
        for part in {id(part): part for _, part in parts}.values():
            if is_array(part):
                if arrays and getattr(part.flags, "writeable", True):
                    self.arrays[id(part)] = part, part.copy()
            elif isinstance(part, np.random.Generator):
                self.generators.append((part, part.bit_generator.state))
            elif not is_closed(part):
                for held in part, getattr(part, "__dict__", None):
                    if isinstance(held, dict | list | set | deque):
                        self.containers.append((held, held.copy()))

    def restore(self) -> None:
        for array, saved in self.arrays.values():
            array[...] = saved
        for generator, state in self.generators:
            generator.bit_generator.state = state
        for container, saved in self.containers:
            container.clear()
            if isinstance(container, dict | set):
                container.update(saved)
            else:
                container.extend(saved)

    def restore_runs(self, arrays: dict[Path, Array], runs: Collection[int]) -> None:
        """Put back only these `runs` of `arrays`. An array that is newer goes back to zero."""
        for path, array in arrays.items():
            _, saved = self.arrays.get(self.paths.get(path, 0), (None, None))
            known = saved is not None and saved.shape == array.shape
            for run in runs:
                array[run] = saved[run] if known else 0


@contextmanager
def undone_on_error(thing: object, arrays: bool = True) -> Iterator[Snapshot]:
    """Either the block finishes, or `thing` is left as it was before it. That covers Ctrl-C."""
    before = Snapshot(thing, arrays)
    try:
        yield before
    except BaseException:
        before.restore()
        raise
