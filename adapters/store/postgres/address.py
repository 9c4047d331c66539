"""The database's URL. No message quotes it, since it may hold a password."""

import re
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from countermand.adapters.store.errors import CannotOpen

# After a stray @ or /, libpq would take part of the password for a host, and name that in errors.
_URL = re.compile(r"postgres(ql)?://([^@/]*@)?[^@]*")
# Without these, a server that vanishes from the network holds a call for hours.
_DEFAULTS = {
    "application_name": "countermand",
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}


def parameters_of(url: str) -> dict[str, Any]:
    try:
        if _URL.fullmatch(url):
            return _DEFAULTS | conninfo_to_dict(url) | {"client_encoding": "UTF8"}
    except (psycopg.Error, UnicodeError):
        pass
    raise CannotOpen(
        "The database's URL should be like postgresql://user:password@host:5432/name,"
        " with any @, /, % or space in its parts percent-encoded."
    )
