"""Registering OAuth clients, and finding the one behind a client_id."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NoReturn, Protocol

from msgspec import Struct

from countermand.application.connector import Connector
from countermand.application.engine import Engine, Transaction, new_secret
from countermand.application.faults import report_wait
from countermand.application.ports import View
from countermand.domain.access import clients
from countermand.domain.access.clients import (
    Client,
    ClientRegistered,
    ClientRemoved,
    Metadata,
    client_stream,
)
from countermand.domain.events import Actor, fold

MAX_DOCUMENTS_KEPT = 1_000
SWEEP_SECONDS = 3_600
REMOVED_AT_ONCE = 200
_SHORTEST_CACHING = timedelta(minutes=5)
_USUAL_CACHING = timedelta(hours=1)
_LONGEST_CACHING = timedelta(days=1)


class Document(Struct, frozen=True):
    body: bytes
    max_age_seconds: int | None
    """What its Cache-Control allows, if that says."""


class Documents(Protocol):
    async def fetch(self, url: str) -> Document:
        """Raises `invalid_client` with the reason if it cannot be had."""


@dataclass
class Clients:
    engine: Engine
    connector: Connector
    documents: Documents
    app_schemes: Collection[str]
    _described: dict[str, tuple[Client, datetime]] = field(default_factory=dict)

    async def register(self, metadata: Metadata) -> str:
        client_id = new_secret(_prefix(self.connector))
        registered = ClientRegistered(metadata.name, metadata.redirect_uris)
        await self.engine.transact(
            Actor("a new client", connector=self.connector.name),
            lambda transaction: transaction.record(client_stream(client_id), [registered]),
        )
        return client_id

    async def find(self, client_id: str) -> Client:
        if clients.is_document_url(client_id):
            return await self._describe(client_id)
        now = self.engine.clock()
        return await self.engine.store.read(
            lambda view: registered_client(self.connector, client_id, view, now)
        )

    async def _describe(self, url: str) -> Client:
        if (kept := self._described.get(url)) and self.engine.clock() < kept[1]:
            return kept[0]
        clients.check_document_url(url)
        document = await self.documents.fetch(url)
        client = clients.client_described_by(url, document.body, self.app_schemes)
        if len(self._described) >= MAX_DOCUMENTS_KEPT:
            del self._described[next(iter(self._described))]
        self._described[url] = client, self.engine.clock() + _caching(document)
        return client


def registered_client(connector: Connector, client_id: str, view: View, now: datetime) -> Client:
    is_ours = client_id.startswith(_prefix(connector))
    history = view.log.history(client_stream(client_id)) if is_ours else ()
    return clients.registered(fold(clients.evolve, history), now)


async def sweep_clients(engine: Engine) -> NoReturn:
    """Removes lapsed registrations. Of two nodes that try at once, one finds them gone."""
    while True:
        try:
            if await engine.store.read(lambda view: view.access.lapsed_clients(engine.clock(), 1)):
                while await engine.transact(Actor("the server"), _remove_lapsed):
                    pass
        except Exception as error:
            report_wait("Lapsed clients stay for now", error)
        await asyncio.sleep(SWEEP_SECONDS)


def _remove_lapsed(transaction: Transaction) -> int:
    removed = 0
    for listed in transaction.view.access.lapsed_clients(transaction.now, REMOVED_AT_ONCE):
        stream = client_stream(listed.id)
        client = transaction.load(stream, clients.evolve)
        if client and clients.has_lapsed(client, transaction.now):
            transaction.record(stream, [ClientRemoved()])
            removed += 1
    return removed


def _prefix(connector: Connector) -> str:
    return f"{connector.name}c_"


def _caching(document: Document) -> timedelta:
    if document.max_age_seconds is None:
        return _USUAL_CACHING
    seconds = min(document.max_age_seconds, _LONGEST_CACHING.total_seconds())
    return max(timedelta(seconds=seconds), _SHORTEST_CACHING)
