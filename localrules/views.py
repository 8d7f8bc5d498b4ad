"""Arrays that share their numbers with another, such as ``weight.mT`` or ``weight[:, :3]``."""

from typing import NamedTuple

from localrules.backend import Array, address, namespace


class View(NamedTuple):
    """Where a view's numbers lie in the array that owns them. All distances count numbers."""

    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    owner_axes: int

    def of(self, owner: Array) -> Array:
        """The same view of another owner, which may have gained or lost a leading axis of runs."""
        shape, strides = self.shape, self.strides
        if owner.ndim > self.owner_axes:
            shape, strides = (len(owner), *shape), (owner[0].size, *strides)
        elif owner.ndim < self.owner_axes:
            shape, strides = shape[1:], strides[1:]
        in_bytes = tuple(stride * owner.itemsize for stride in strides)
        if owner.ndim > 1 and (shape, in_bytes) == (owner.mT.shape, owner.mT.strides):
            return owner.mT
        numbers = owner.reshape(-1)[self.offset :]
        return namespace(owner).lib.stride_tricks.as_strided(numbers, shape, in_bytes)

    def fits(self, size: int) -> bool:
        """Whether it stays inside an owner of `size` numbers."""
        reaches = [(n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True)]
        first = self.offset + sum(reach for reach in reaches if reach < 0)
        last = self.offset + sum(reach for reach in reaches if reach > 0)
        return first >= 0 and last < size


def views_among(arrays: list[Array]) -> dict[int, tuple[Array, View]]:
    """By id, each of `arrays` that lies inside another of them: that owner, and the view."""
    owners: list[tuple[int, int, Array]] = []
    views = {}
    # An owner is one unbroken block of memory. Those come first, and the largest before the rest.
    for array in sorted(arrays, key=lambda array: (not array.flags.c_contiguous, -array.size)):
        start, size = address(array), array.itemsize
        for low, high, owner in owners:
            if low <= start < high and owner.dtype == array.dtype:
                strides = tuple(stride // size for stride in array.strides)
                view = View((start - low) // size, array.shape, strides, owner.ndim)
                if view.fits(owner.size):
                    views[id(array)] = owner, view
                    break
        if array.flags.c_contiguous and id(array) not in views:
            owners.append((start, start + array.nbytes, array))
    return views
