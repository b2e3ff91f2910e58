"""A `cached_property` on which threads do not wait for each other.

Before Python 3.12, the standard one has a single lock for all instances of a class. One job of a
run would hold it for as long as its tests take.
"""

import functools
from contextlib import nullcontext
from typing import TYPE_CHECKING

__all__ = ["cached_property"]

if TYPE_CHECKING:
    from functools import cached_property
else:

    def cached_property(method: object) -> object:
        descriptor = functools.cached_property(method)
        descriptor.lock = nullcontext()
        return descriptor
