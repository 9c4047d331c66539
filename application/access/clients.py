"""Registering OAuth clients, and finding the one behind a client_id."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Protocol

from msgspec import Struct

from countermand.application.connector import Connector
from countermand.application.engine import Engine, new_secret
from countermand.application.ports import View
from countermand.domain.access import clients
from countermand.domain.access.clients import Client, ClientRegistered, Metadata, client_stream
from countermand.domain.events import Actor, fold

MAX_DOCUMENTS_KEPT = 1_000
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


def _prefix(connector: Connector) -> str:
    return f"{connector.name}c_"


def _caching(document: Document) -> timedelta:
    if document.max_age_seconds is None:
        return _USUAL_CACHING
    seconds = min(document.max_age_seconds, _LONGEST_CACHING.total_seconds())
    return max(timedelta(seconds=seconds), _SHORTEST_CACHING)
