"""A matrix that notes every product that it takes part in, however the product is written."""

from typing import Any, NamedTuple

import numpy as np

PRODUCTS = (np.dot, np.einsum, np.inner, np.tensordot)


class Log(NamedTuple):
    """The rows that were multiplied into a matrix, and into its transpose."""

    forwards: list[np.ndarray]
    backwards: list[np.ndarray]


class Watched(np.ndarray):
    """A matrix that keeps a `Log`. Its views, such as its transpose, share that log."""

    log: Log | None = None
    forwards: tuple[int, ...] = ()

    def __array_finalize__(self, parent: Any) -> None:
        if isinstance(parent, Watched) and np.may_share_memory(self, parent):
            self.log, self.forwards = parent.log, parent.forwards

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        if "out" in kwargs:
            kwargs["out"] = tuple(map(np.asarray, kwargs["out"]))
        result = getattr(ufunc, method)(*map(plain, args), **kwargs)
        if ufunc is np.matmul and args[1] is self:
            self.note(plain(args[0]), transposed=False)
        elif ufunc is np.matmul:
            self.note(np.asarray(args[1]).T, transposed=True)
        return result

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function not in PRODUCTS:
            return super().__array_function__(function, types, args, kwargs)
        result = function(*map(plain, args), **kwargs)
        for other in args:
            if isinstance(other, np.ndarray) and other is not self and other.ndim == 2:
                self.recognise(plain(other), result)
        return result

    def recognise(self, other: np.ndarray, result: np.ndarray) -> None:
        """Find which way round a product was taken, by trying each."""
        for transposed, matrix in enumerate([plain(self), plain(self).T]):
            for rows in other, other.T:
                if self.ndim == 2 and rows.shape[1] == len(matrix):
                    product = rows @ matrix
                    if any(same_numbers(result, own) for own in (product, product.T)):
                        return self.note(rows, bool(transposed))

    def note(self, rows: np.ndarray, transposed: bool) -> None:
        if self.log and self.ndim == 2:
            backwards = (self.strides != self.forwards) != transposed
            self.log[backwards].append(np.atleast_2d(rows).copy())


def plain(thing: Any) -> Any:
    return np.asarray(thing) if isinstance(thing, Watched) else thing


def same_numbers(first: np.ndarray, second: np.ndarray) -> bool:
    return np.shape(first) == second.shape and np.allclose(first, second, 1e-9, 0)
