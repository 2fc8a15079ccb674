"""What an outside service's HTTP reply says of why it failed, and of when to try again."""

import math
import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

MOST_DETAIL = 300


def error_detail(body: str) -> str:
    try:
        value = httpx.Response(200, text=body).json()
    except (ValueError, RecursionError):
        value = re.sub(r"<[^<>]*>", " ", body[:4_096])
    for key in ("detail", "error", "message"):
        if isinstance(value, dict):
            value = value.get(key, value)
    return " ".join(str(value).encode(errors="replace").decode().split())


def retry_after(headers: httpx.Headers) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            seconds = float(headers.get(name, "")) * unit
        except ValueError:
            continue
        if math.isfinite(seconds) and seconds >= 0:
            return seconds
    try:
        date = parsedate_to_datetime(headers.get("retry-after", ""))
    except ValueError:
        return None
    return max((date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds(), 0)
