"""A server's log: one JSON object a line, on standard error."""

import logging
import re
from typing import Any

from pythonjsonlogger.msgspec import MsgspecFormatter

# Nothing logs a secret on purpose, but an error's message can quote anything.
_SECRETS = re.compile(
    r"""
    (?<![\w-]) (?=[\w-]*[A-Z]) (?=[\w-]*[a-z]) [\w-]{32,}  # A token, code or cookie.
    | (?<=://) [^\s/]* (?=@)                               # A URL's user and password.
    | (?<=password=) [^\s&]+
    | \$argon2 \S+
    """,
    re.VERBOSE | re.ASCII,
)


class JsonFormatter(MsgspecFormatter):
    def __init__(self) -> None:
        super().__init__(
            ["levelname", "name", "process", "message"],
            rename_fields={"levelname": "level", "name": "logger", "exc_info": "traceback"},
            timestamp="time",
        )

    def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
        return {name: _hidden(value) for name, value in log_data.items()}


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("countermand").setLevel(logging.INFO)
    logging.captureWarnings(True)


def _hidden(value: object) -> object:
    if not isinstance(value, str):
        return value
    # A lone surrogate from a request cannot be encoded, and would lose the whole entry.
    return _SECRETS.sub("[hidden]", value).encode(errors="backslashreplace").decode()
