"""When a server collects its garbage. Every call waits for a collection, and a full one may take 100 ms."""

import asyncio
import gc
import sys

# Python's own full collections follow allocations, and so fall within the largest calls. They are only a last resort.
_THRESHOLDS = 5_000, 1, 175
_GROWN, _LOOKS, _SECONDS_BETWEEN_LOOKS = 1.08, 20, 0.2


async def collect_garbage() -> None:
    """Until it is cancelled: whenever memory has grown and stayed so, which it has not after a large call."""
    # Otherwise each collection would go through all of start-up's objects.
    gc.freeze()
    gc.set_threshold(*_THRESHOLDS)
    settled = sys.getallocatedblocks()
    while True:
        least = min([await _blocks_after_a_while() for _ in range(_LOOKS)])
        if least > _GROWN * settled:
            gc.collect()
            settled = sys.getallocatedblocks()
        settled = min(settled, least)


async def _blocks_after_a_while() -> int:
    await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
    return sys.getallocatedblocks()
