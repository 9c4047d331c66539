"""Where a store lives: in a folder, or in a throwaway PostgreSQL with Redis beside it."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from countermand.adapters.settings import Settings
from tests.support.postgres import PostgresServer
from tests.support.redis import RedisServer

# The limiter does all its work, but nothing reaches a limit.
LIMIT_SCALE = 1_000_000
# PostgreSQL's default. The tests' servers have less.
SHARED_BUFFERS = "128MB"


@dataclass(frozen=True)
class Place:
    folder: Path
    database_url: str | None = None
    redis_url: str | None = None

    @property
    def settings(self) -> Settings:
        return Settings.model_validate(self._values)

    @property
    def environment(self) -> dict[str, str]:
        """The developer's own settings could point at a real database."""
        others = {k: v for k, v in os.environ.items() if not k.startswith("COUNTERMAND_")}
        ours = {f"COUNTERMAND_{name.upper()}": value for name, value in self._values.items()}
        return others | {name: str(value) for name, value in ours.items() if value}

    @property
    def _values(self) -> dict[str, object]:
        return {
            "data": self.folder,
            "database_url": self.database_url,
            "redis_url": self.redis_url,
            "limit_scale": LIMIT_SCALE,
        }


NewPlace = Callable[[str], Place]


def command(*arguments: str | Path) -> list[str | Path]:
    return [Path(sys.executable).with_name("countermand"), *arguments]


@contextmanager
def places(scratch: Path, *, on_postgres: bool) -> Iterator[NewPlace]:
    if not on_postgres:
        yield lambda name: Place(scratch / name)
        return
    with ExitStack() as running:
        postgres = running.enter_context(PostgresServer(shared_buffers=SHARED_BUFFERS))
        redis = RedisServer(scratch).start()
        running.callback(redis.kill)
        yield lambda name: Place(scratch / name, postgres.new_url(), redis.url)
