"""Questions about SQL databases, with the forms that give their gold rows."""

from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from google.protobuf.json_format import MessageToDict

from explorer_service.evaluation.rows import same_rows
from explorer_service.reading.compiling import compile_form
from explorer_service.reading.forms import Form
from explorer_service.reading.linking import Linked
from explorer_service.reading.sight import Sight
from graph_service.query.engine import Evaluation
from graph_service.query.sql import read_sql
from graph_service.settings import StoreSettings
from graph_service.stores.sql.opening import open_file
from jev_graph import JevGraphError
from training.reader.desk import Desk
from training.reader.from_query import Proposer
from training.reader.joined import UnsayableError
from training.reader.lessons import allowed
from training.reader.quizzes import Quiz

_MOST_PROPOSALS = 16


async def spider_quizzes(desk: Desk, database: Path, cases: Sequence[dict[str, Any]]) -> AsyncIterator[Quiz]:
    store = open_file(database, StoreSettings())
    graph = await Evaluation.of(store)
    verdicts: dict[tuple[str, bytes], bool] = {}

    async def holds(form: Form, case: dict[str, Any]) -> bool:
        key = case["query"], compile_form(form, desk.catalog).SerializeToString()
        if key not in verdicts:
            table = await desk.table(form)
            verdicts[key] = table is not None and same_rows(table, case["rows"])
        return verdicts[key]

    async def meant(linked: Linked, case: dict[str, Any]) -> Form | None:
        # This guesses the values that words stand for.
        Sight(linked)
        with suppress(JevGraphError, UnsayableError):
            query = MessageToDict(await read_sql(case["query"], "sqlite", graph), preserving_proto_field_name=True)
            proposals = Proposer(linked, store.mapping).forms(query)
            for form in islice(proposals, _MOST_PROPOSALS):
                if allowed(linked, form) and await holds(form, case):
                    return form
        return None

    for case in cases:
        for question in dict.fromkeys(filter(None, (case["question"], case.get("paraphrase")))):
            linked = await desk.link(question)
            yield Quiz(linked, await meant(linked, case), case["rows"])
    await store.close()
