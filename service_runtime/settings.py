"""The base of all settings, and those that both servers have."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from service_runtime.spelling import unknown

Positive = Annotated[int, Field(ge=1, le=2**31 - 1)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Score = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    """A section of the configuration. An unknown key is an error that suggests the nearest."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        for key in values:
            if key not in cls.model_fields:
                raise ValueError(unknown("key", str(key), cls.model_fields))
        # An empty section, or an optional variable that is not set, leaves the default.
        return {key: value for key, value in values.items() if value is not None}


class LogSettings(Settings):
    level: Literal["debug", "info", "warning", "error"] = "info"
    format: Literal["json", "console"] = "json"


class ServerSettings(Settings):
    listen: str
    shutdown_grace_seconds: Seconds = 20


class EncoderSettings(Settings):
    """An ONNX sentence encoder: `model` is a Hugging Face name or a folder."""

    model: str = "Xenova/all-MiniLM-L6-v2"
    file: str = "onnx/model_quantized.onnx"
    revision: str = "main"
    pooling: Literal["mean", "cls"] = "mean"
    prefix: str = ""
