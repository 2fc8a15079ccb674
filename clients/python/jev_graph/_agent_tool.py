"""The tool that LangChain and LlamaIndex agents get. Both frameworks bring pydantic."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, Field

from jev_graph._client import Client
from jev_graph._exports.brief import brief, compact
from jev_graph._retrieval import ARGUMENTS, ask, with_arguments

NAME = "ask_graph"
DESCRIPTION = (
    "Answers a question from a knowledge graph: facts, lists, counts and rankings. "
    "Check that `reading` is what you meant. If `outcome` is unsure there is no answer. "
    "Then take the option that was meant from `doubts`, or ask the user which it is, "
    "and ask the same question with its id added to `choices`. If none fits, reword the question."
)


class Question(BaseModel):
    question: str = Field(description="One complete question, in plain English.")
    choices: list[str] = Field(default_factory=list, description=ARGUMENTS["choices"])
    now: str = Field("", description=ARGUMENTS["now"])
    time_zone: str = Field("", description=ARGUMENTS["time_zone"])
    explain: bool = Field(False, description=ARGUMENTS["explain"])


def reply(client: Client, options: Mapping[str, Any], asked: Question) -> str:
    options = with_arguments(options, **asked.model_dump(exclude={"question"}))
    return compact(brief(ask(client, asked.question, options), options.get("explain", False)))
