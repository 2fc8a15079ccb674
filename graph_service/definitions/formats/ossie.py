"""The shape of an Apache Ossie semantic model, with what our own extension adds to each part."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from service_runtime.language.spelling import quote
from service_runtime.settings import Settings

VENDOR = "JEV_GRAPH"
DRAFT = "0.2.0.dev0"
TEMPORAL = "Date", "Time", "DateTime", "DateTimeTz"

Name = Annotated[str, pydantic.Field(min_length=1, max_length=128)]
_Columns = Annotated[tuple[Name, ...], pydantic.Field(min_length=1)]
_Synonyms = Annotated[tuple[Name, ...], pydantic.Field(max_length=100)]


class _Part(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Context(BaseModel):
    """Ossie leaves it open, so keys that are for other tools are passed over."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)

    synonyms: _Synonyms = ()


def _own_data(extensions: Any) -> dict[str, Any]:
    if not isinstance(extensions, list) or not all(isinstance(each, dict) for each in extensions):
        raise ValueError("it is a list, with a `vendor_name` and `data` in each item")
    own: dict[str, Any] = {}
    for each in extensions:
        if str(each.get("vendor_name")).upper().replace("-", "_") == VENDOR:
            try:
                own |= {**json.loads(each.get("data"))}
            except (ValueError, TypeError, RecursionError):
                raise ValueError(f"the `data` of {VENDOR} is text that holds one JSON object") from None
    return own


_Ours = BeforeValidator(_own_data)


class Spelling(_Part):
    dialect: str = "ANSI_SQL"
    expression: str


class Expression(_Part):
    dialects: Annotated[tuple[Spelling, ...], pydantic.Field(min_length=1)]

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return {"dialects": [{"expression": given}]} if isinstance(given, str) else given


class Described(_Part):
    name: Name
    description: str = ""
    ai_context: _Context | str = _Context()

    @property
    def gloss(self) -> str:
        return " ".join((self.description or (self.ai_context if isinstance(self.ai_context, str) else "")).split())

    @property
    def synonyms(self) -> tuple[str, ...]:
        return () if isinstance(self.ai_context, str) else self.ai_context.synonyms


def _check_unique(kind: str, names: Iterable[str]) -> None:
    for name, count in Counter(map(str.casefold, names)).items():
        if count > 1:
            raise ValueError(f"the {kind} {quote(name)} is defined twice")


class Dimension(_Part):
    is_time: bool | None = None


class _FieldData(_Part):
    unit: str = ""
    meanings: Annotated[dict[str, Name], pydantic.Field(max_length=1_000)] = {}  # noqa: RUF012


class Field(Described):
    expression: Expression
    dimension: Dimension = Dimension()
    label: str = ""
    datatype: str = ""
    custom_extensions: Annotated[_FieldData, _Ours] = _FieldData()

    @property
    def is_time(self) -> bool:
        return self.datatype in TEMPORAL if self.dimension.is_time is None else self.dimension.is_time


class _MetricData(_Part):
    unit: str = ""
    dataset: str = ""


class Metric(Described):
    expression: Expression
    datatype: str = ""
    custom_extensions: Annotated[_MetricData, _Ours] = _MetricData()


class NamedFilter(_Part):
    name: Name
    expression: Expression
    description: str = ""
    synonyms: _Synonyms = ()


class _DatasetData(_Part):
    filters: tuple[NamedFilter, ...] = ()
    always: Expression | None = None


class Dataset(Described):
    source: Annotated[str, pydantic.Field(min_length=1)]
    primary_key: tuple[Name, ...] = ()
    unique_keys: tuple[_Columns, ...] = ()
    fields: tuple[Field, ...] = ()
    metrics: tuple[Metric, ...] = ()
    custom_extensions: Annotated[_DatasetData, _Ours] = _DatasetData()

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        _check_unique(
            "field", [*(each.name for each in self.fields), *(f.name for f in self.custom_extensions.filters)]
        )
        return self


class _RelationshipData(_Part):
    relation: str = ""


class Relationship(Described):
    from_: Name
    to: Name
    from_columns: _Columns
    to_columns: _Columns
    custom_extensions: Annotated[_RelationshipData, _Ours] = _RelationshipData()

    @model_validator(mode="before")
    @classmethod
    def _rename_keyword(cls, given: Any) -> Any:
        return (
            {"from_" if key == "from" else key: value for key, value in given.items()}
            if isinstance(given, dict)
            else given
        )

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        if len(self.from_columns) != len(self.to_columns):
            raise ValueError("`from_columns` and `to_columns` differ in length")
        return self


class _ModelData(_Part):
    fiscal_year_start: Annotated[int, pydantic.Field(ge=1, le=12)] | None = None


class Model(Described):
    datasets: Annotated[tuple[Dataset, ...], pydantic.Field(min_length=1)]
    relationships: tuple[Relationship, ...] = ()
    metrics: tuple[Metric, ...] = ()
    custom_extensions: Annotated[_ModelData, _Ours] = _ModelData()

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        _check_unique("dataset", (each.name for each in self.datasets))
        _check_unique("metric", (metric.name for metric, _ in self.every_metric()))
        return self

    def every_metric(self) -> list[tuple[Metric, str]]:
        """Each with the dataset that it is said to be of, if any."""
        within = [(metric, dataset.name) for dataset in self.datasets for metric in dataset.metrics]
        return [*within, *((metric, metric.custom_extensions.dataset) for metric in self.metrics)]


class Document(_Part):
    version: Literal["0.1.1", "0.2.0.dev0"] = "0.1.1"
    semantic_model: tuple[Model, ...]
