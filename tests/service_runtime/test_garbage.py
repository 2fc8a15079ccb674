import subprocess
import sys

# In a process of its own, since it changes the collector's settings.
SCRIPT = """
import asyncio, gc, sys, weakref
from service_runtime.serving import garbage

class Loop(list):
    pass

async def main():
    garbage._SECONDS_BETWEEN_LOOKS = 0
    collecting = asyncio.create_task(garbage.collect_garbage())
    await asyncio.sleep(0)
    kept = Loop([] for _ in range(sys.getallocatedblocks() // 2))
    kept.append(kept)
    gc.collect()
    gone = weakref.ref(kept)
    del kept
    assert gone() is not None
    for _ in range(100):
        await asyncio.sleep(0)
    assert gone() is None

asyncio.run(main())
"""


def test_old_garbage_is_collected_though_nothing_more_is_allocated():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
