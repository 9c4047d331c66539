"""The composition root."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from importlib.metadata import entry_points
from typing import NoReturn, get_args

from countermand.adapters.keys import Keys
from countermand.adapters.passwords import Passwords
from countermand.adapters.proof.notary import Notary
from countermand.adapters.proof.witness import Witness
from countermand.adapters.settings import Settings
from countermand.adapters.sources.services import OutsideServices
from countermand.adapters.store.backend import Backend
from countermand.adapters.store.sqlite.backend import Sqlite
from countermand.adapters.store.store import SqlStore
from countermand.application.changes.jobs import Jobs
from countermand.application.connector import Call, Connector
from countermand.application.engine import Engine
from countermand.application.ports import Clock
from countermand.application.sources.schedule import Schedule
from countermand.domain.access.authority import Authority
from countermand.domain.access.events import AccessEvent
from countermand.domain.access.workspaces import Workspace
from countermand.domain.changes.activity import Exported
from countermand.domain.changes.change import ChangeEvent, KeySpent, RewindEvent
from countermand.domain.changes.importing.sheets import Sheets
from countermand.domain.changes.jobs import JobEvent, PartPlanned
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.leases import JobLeased
from countermand.domain.changes.records import Write
from countermand.domain.erasure.events import ErasureEvent
from countermand.domain.events import Actor
from countermand.domain.mail.outbox import EmailEvent
from countermand.domain.proof import ProofEvent
from countermand.domain.replays import ReplayEvent
from countermand.domain.sources.accounts import SourceEvent
from countermand.domain.sources.readings import ReadingEvent
from countermand.projections.read_models import Projections

EVENTS = get_args(
    Write
    | ChangeEvent
    | KeySpent
    | JobEvent
    | PartPlanned
    | JobLeased
    | AccessEvent
    | ReplayEvent
    | ErasureEvent
    | RewindEvent
    | EmailEvent
    | SourceEvent
    | ReadingEvent
    | ProofEvent
    | Exported
)
COMMAND_LINE = "the command line"


@dataclass(frozen=True)
class System:
    settings: Settings
    store: SqlStore
    engine: Engine
    connectors: Mapping[str, Connector]
    """In the order of their ports."""
    passwords: Passwords
    keys: Keys
    notary: Notary

    @property
    def jobs(self) -> Jobs:
        return Jobs(self.engine, self.connectors)

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.engine, self.connectors)

    async def keep_calls(self) -> NoReturn:
        retention = timedelta(self.settings.read_retention_days)
        await self.store.calls.keep(self.engine.clock, retention)

    def as_operator(self, connector: Connector, workspace: Workspace) -> Call:
        actor = Actor(COMMAND_LINE, connector=connector.name, workspace=workspace.id)
        return Call(self.engine, connector, Authority(workspace), actor)


def operator(workspace: str | None = None) -> Actor:
    return Actor(COMMAND_LINE, workspace=workspace)


def wall_clock() -> datetime:
    return datetime.now(UTC)


def installed_connectors() -> list[Connector]:
    found: list[Connector] = [
        entry.load() for entry in entry_points(group="countermand.connectors")
    ]
    return sorted(found, key=lambda c: (c.port_offset is None, c.port_offset, c.name))


def open_workbook(content: bytes) -> Sheets:
    # Imported here, since openpyxl would be a sixth of every command's start-up.
    from countermand.adapters import workbooks

    return workbooks.open_workbook(content)


def backend_of(settings: Settings) -> Backend:
    if settings.database_url is None:
        return Sqlite(settings.data)
    # Imported here, so that a store on SQLite never loads the driver.
    from countermand.adapters.store.postgres.backend import Postgres

    return Postgres(settings.database_url.get_secret_value())


@contextmanager
def open_system(
    settings: Settings,
    *,
    clock: Clock = wall_clock,
    connectors: Sequence[Connector] | None = None,
    passwords: Passwords | None = None,
) -> Iterator[System]:
    """Opens the store as it is. `replay.prepare` then brings its read models up to date."""
    connectors = installed_connectors() if connectors is None else connectors
    kinds = _kinds_of(connectors)
    backend, keys = backend_of(settings), Keys(settings)
    with closing(SqlStore(backend, EVENTS, Projections(kinds, EVENTS))) as store:
        by_name = {connector.name: connector for connector in connectors}
        sources = {source.name: source for c in connectors for source in c.sources}
        yield System(
            settings,
            store,
            Engine(
                store,
                clock,
                kinds,
                sources,
                open_workbook,
                OutsideServices(keys, clock),
                keys.sign,
                sends_email=bool(settings.smtp),
            ),
            by_name,
            passwords or Passwords(),
            keys,
            Notary(store, keys, Witness(settings.data / backend.checkpoint_file), clock),
        )


def _kinds_of(connectors: Sequence[Connector]) -> dict[str, Kind]:
    kinds: dict[str, Kind] = {}
    for connector in connectors:
        for name, kind in connector.kind_named.items():
            if kinds.setdefault(name, kind) is not kind:
                raise ValueError(f"{connector.name} declares the kind {name}, which is taken.")
    return kinds
