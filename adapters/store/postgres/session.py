"""Connecting. Every connection is checked, since an address can come to mean another server."""

from collections.abc import Mapping
from typing import Any

import psycopg
from psycopg.types.numeric import Int8Dumper, IntLoader
from psycopg.types.string import StrDumperUnknown

from countermand.adapters.store.errors import CannotOpen
from countermand.adapters.store.log import without_nul

OLDEST_SERVER = 14
_SETTINGS = {
    "default_transaction_isolation": "read committed",
    "lock_timeout": "60s",
    "statement_timeout": "90s",
    # A node that freezes or is cut off must not keep a write lock.
    "idle_in_transaction_session_timeout": "50s",
    # Every query has an index to use, and a plan made while a table was small is kept as it grows.
    "enable_seqscan": "off",
    "jit": "off",
    "client_min_messages": "error",
}
_FAULTS = {
    f"current_setting('server_version_num')::int < {OLDEST_SERVER}0000": (
        f"it is older than version {OLDEST_SERVER}"
    ),
    "current_setting('fsync') = 'off'": "fsync is off, so a crash could lose changes",
    "current_setting('transaction_read_only') = 'on'": "it is read-only, or a replica",
    "current_setting('server_encoding') <> 'UTF8'": "its encoding is not UTF8",
    "current_schema() IS NULL": "its search_path names no schema that this user can use",
}


class _TextDumper(StrDumperUnknown):
    def dump(self, obj: str) -> bytes:
        return without_nul(obj).encode()


def connect(parameters: Mapping[str, Any], settings: Mapping[str, str]) -> psycopg.Connection[Any]:
    connection = psycopg.connect(
        **parameters, autocommit=True, prepare_threshold=2, cursor_factory=psycopg.RawCursor
    )
    try:
        connection.prepared_max = 500
        connection.adapters.register_dumper(str, _TextDumper)
        # By default an integer's type follows its size, and each mix is prepared apart.
        connection.adapters.register_dumper(int, Int8Dumper)
        connection.adapters.register_loader("numeric", IntLoader)  # Only sums are numeric.
        _set_up(connection, _SETTINGS | dict(settings))
    except BaseException:
        connection.close()
        raise
    return connection


def _set_up(connection: psycopg.Connection[Any], settings: Mapping[str, str]) -> None:
    changes = ",".join(f"set_config('{name}', '{v}', false)" for name, v in settings.items())
    # Every other value syncs the commit, and may also wait for replicas, which is kept.
    durable = (
        "set_config('synchronous_commit',"
        " replace(current_setting('synchronous_commit'), 'off', 'on'), false)"
    )
    (found,) = connection.execute(f"SELECT {','.join(_FAULTS)}, {changes}, {durable}")
    for fault, is_present in zip(_FAULTS.values(), found, strict=False):
        if is_present:
            raise CannotOpen(f"This PostgreSQL database cannot hold a store: {fault}.")
