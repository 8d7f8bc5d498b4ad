"""Refusing a size that cannot fit in memory, before anything is allocated."""

SURELY_FITS = 2**28


def require_memory(size: float, what: str, cure: str) -> None:
    """Raise a `ValueError` with the estimate, unless `size` bytes are free."""
    if size > SURELY_FITS:
        import psutil

        free = psutil.virtual_memory().available
        if size > free:
            raise ValueError(
                f"{what} would need about {size / 1e9:,.1f} GB of memory, and "
                f"{free / 1e9:,.1f} GB is free. {cure}"
            )
