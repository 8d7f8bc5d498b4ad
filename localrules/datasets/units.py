"""A check that later rows are in the units of the training rows."""

from dataclasses import dataclass

import numpy as np

from localrules.datasets.tables import Columns

FAR = 20
"""Rows are refused only if most of them are this many times too large or too far off."""


@dataclass(eq=False)
class Units:
    """The range of the training rows: of each column, or for pixels of a typical image."""

    low: np.ndarray
    high: np.ndarray
    pixels: bool

    @classmethod
    def of(cls, x: np.ndarray, pixels: bool) -> "Units":
        x = some_rows(x)
        if pixels:
            low, high = (np.median(end, keepdims=True) for end in (x.min(1), x.max(1)))
            return cls(low, high, True)
        return cls(x.min(axis=0), x.max(axis=0), False)

    def check(self, what: str, x: np.ndarray, columns: Columns = None, name: str = "units") -> None:
        """Refuse flat rows `x` that are plainly in other units, such as 0…255 for 0…1."""
        cure = f"Convert them, or set rule.codec.{name} = None if they are right."
        x, span = some_rows(x), self.high - self.low
        if self.pixels:
            own = Units.of(x, True)
            ratio = ((own.high - own.low) / span).item() if span else 1
            if ratio > FAR or 0 < ratio < 1 / (5 * FAR):
                raise ValueError(
                    f"{what} has pixels from {own.low[0]:g} to {own.high[0]:g}, but the training "
                    f"images ran from {self.low[0]:g} to {self.high[0]:g}. {cure}"
                )
        elif len(x) >= 10:  # A few rows may well be a question about an extreme case.
            middle = np.median(x, axis=0)
            outside = np.maximum(self.low - middle, middle - self.high)
            for i in np.flatnonzero((outside > FAR * span) & (span > 0)):
                column = repr(columns[i]) if columns else i
                raise ValueError(
                    f"{what} has values around {middle[i]:g} in column {column}, but in training "
                    f"they ran from {self.low[i]:g} to {self.high[i]:g}. {cure}"
                )


def some_rows(x: np.ndarray) -> np.ndarray:
    return x[:: max(1, len(x) // 250)]
