"""Structured logs. They go through `logging`, so a program that embeds jev-graph keeps control of them."""

import logging
import sys

import structlog

from service_runtime.settings import LogSettings

_NAME = "jev_graph"

logging.getLogger(_NAME).addHandler(logging.NullHandler())

log: structlog.stdlib.BoundLogger = structlog.wrap_logger(
    logging.getLogger(_NAME),
    processors=[
        structlog.stdlib.filter_by_level,
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.render_to_log_kwargs,
    ],
    wrapper_class=structlog.stdlib.BoundLogger,
    cache_logger_on_first_use=True,
)


def configure_logging(settings: LogSettings) -> None:
    """Sends this process's logs to stderr. For commands only, never for library calls."""
    # A plain traceback: a rich one would print local variables, and so secrets.
    console = structlog.dev.ConsoleRenderer(colors=False, exception_formatter=structlog.dev.plain_traceback)
    formatter = structlog.stdlib.ProcessorFormatter(
        foreign_pre_chain=[
            structlog.stdlib.ExtraAdder(),
            structlog.stdlib.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
        ],
        processor=structlog.processors.JSONRenderer() if settings.format == "json" else console,
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(formatter)
    logger = logging.getLogger(_NAME)
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(settings.level.upper())
