"""Logs on standard error: sentences for a terminal, or one JSON object a line for a collector."""

import logging
import os

from pythonjsonlogger.json import JsonFormatter

FORMAT_VARIABLE = "PEGWISE_LOG"
_events = logging.getLogger("pegwise.events")


def start_logging(process: str) -> None:
    """Text shows warnings and errors. JSON, which the environment asks for, has events too."""
    handler = logging.StreamHandler()
    if os.environ.get(FORMAT_VARIABLE) == "json":
        handler.formatter = JsonFormatter(
            ["levelname", "name", "message"],
            rename_fields={"levelname": "level", "name": "logger"},
            static_fields={"process": process, "pid": os.getpid()},
            timestamp="time",
        )
        logging.getLogger("pegwise").setLevel(logging.INFO)
    else:
        handler.formatter = logging.Formatter(f"{process}: %(message)s")
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)


def event(what: str, **facts: object) -> None:
    """Something that happened as it should, under a fixed name."""
    _events.info(what, extra=facts)
