import pytest

from graph_service.conformance.queries import Asker
from graph_service.query.dates import Clock
from graph_service.query.engine import Evaluation
from graph_service.query.profile.sampling import take_profile
from graph_service.stores.filtering import Filter
from tests.support.graphs import store
from tests.support.random_queries import CLOCK, Unpushed


@pytest.fixture(params=["pushed", "reference"])
async def graph(request):
    """Makes a graph to ask, on the SQLite store's pushdown and then on the reference evaluator alone."""
    opened = []

    async def make(*records, wanted=None, date_order=None, properties=None, zone="UTC"):
        opened.append(store(*records))
        shown = opened[-1] if request.param == "pushed" else Unpushed(opened[-1])
        profile = await take_profile(
            opened[-1] if wanted else shown, await shown.outline(), wanted or Filter(), properties
        )
        return Asker(Evaluation(shown, profile, wanted or Filter(), date_order, clock=Clock.read(CLOCK.now, zone)))

    yield make
    for each in opened:
        await each.close()
