"""Long runs of values, cut to fit one transaction or the memory."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def portions(
    values: Iterable[T],
    count: float = math.inf,
    *,
    weigh: Callable[[T], int] = lambda _: 0,
    weight: float = math.inf,
) -> Iterator[list[T]]:
    """A portion ends with the value that brings it to `count` values, or to `weight`."""
    portion, total = [], 0
    for value in values:
        portion.append(value)
        total += weigh(value)
        if len(portion) >= count or total >= weight:
            yield portion
            portion, total = [], 0
    if portion:
        yield portion
