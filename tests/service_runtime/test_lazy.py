import asyncio
import threading

import pytest

from jev_graph import UnavailableError
from service_runtime.lazy import Lazy


async def test_a_load_outlives_the_caller_that_gave_up():
    released, loads = threading.Event(), []
    lazy = Lazy(lambda: loads.append(released.wait()) or "model")
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(lazy.get(), 0.01)
    released.set()
    assert (await asyncio.gather(lazy.get(), lazy.get()), loads) == (["model", "model"], [True])


@pytest.mark.parametrize(("seconds", "tries"), [(60, 1), (0, 3)])
async def test_a_failed_load_is_tried_again_only_after_a_while(seconds, tries):
    made = []

    def load():
        made.append(1)
        raise UnavailableError("ENCODER_UNAVAILABLE", "no network")

    lazy = Lazy(load, seconds)
    for _ in range(3):
        with pytest.raises(UnavailableError, match="no network"):
            await lazy.get()
    assert len(made) == tries
