import asyncio
from contextlib import aclosing
from itertools import count

import pytest

from service_runtime.serving.pacing import meanwhile, read_ahead


async def test_work_is_done_once_the_call_has_begun_and_before_it_ends():
    steps, replied = [], asyncio.Event()

    async def call():
        steps.append("sent")
        await replied.wait()
        return "reply"

    steps.append(await meanwhile(call(), lambda: (steps.append("worked"), replied.set())))
    assert steps == ["sent", "worked", "reply"]


async def test_work_that_fails_ends_its_call():
    never = asyncio.get_running_loop().create_future()

    async def call():
        await never

    with pytest.raises(ZeroDivisionError):
        await meanwhile(call(), lambda: 1 / 0)
    assert never.cancelled()


@pytest.mark.parametrize("failure", [ValueError, asyncio.CancelledError])
async def test_an_error_comes_after_the_items_that_were_made_before_it(failure):
    async def items():
        for number in range(5):
            yield number
        raise failure

    got = []
    with pytest.raises(failure):
        async for item in read_ahead(items(), 2):
            got.append(item)
    assert got == [0, 1, 2, 3, 4]


async def test_a_caller_that_stops_reading_holds_up_the_items_and_then_closes_them():
    made = []

    async def items():
        try:
            for number in count():
                made.append(number)
                yield number
        finally:
            made.append("closed")

    async with aclosing(read_ahead(items(), 2)) as ahead:
        assert await anext(ahead) == 0
        for _ in range(20):
            await asyncio.sleep(0)
    # One was taken, two wait, and one has no room.
    assert made == [0, 1, 2, 3, "closed"]


async def test_a_failure_within_a_task_group_reaches_the_reader():
    async def fail():
        raise ValueError("in a group")

    async def items():
        yield 1
        async with asyncio.TaskGroup() as group:
            group.create_task(fail())

    async with asyncio.timeout(5):
        with pytest.raises(ExceptionGroup):
            [each async for each in read_ahead(items(), 2)]
