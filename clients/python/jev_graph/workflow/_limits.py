"""The sizes that keep every message within a default gRPC client's 4 MiB."""

from jev_graph._errors import InvalidArgumentError

SOP_BYTES = 128 << 10
PROMPT_BYTES = 64 << 10
WORKFLOW_BYTES = 512 << 10
CACHE_BYTES = 2 << 20
# One reply, of the caller or of the chat model.
MESSAGE_BYTES = 256 << 10
# A run stops once its transcript is past this, so the transcript may be one entry longer.
TRANSCRIPT_BYTES = 2 << 20
RESUMED_BYTES = 3 << 20

DEFAULT_STEPS = 100
MOST_STEPS = 1_000


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        message = f"{name} is {size:,}, over the limit of {limit:,}"
        raise InvalidArgumentError("LIMIT_EXCEEDED", message, limit=name, value=str(limit))
