"""Connecting and disconnecting outside accounts, which only an admin or the operator may do."""

from countermand.application.access.workspaces import administered
from countermand.application.engine import Engine, Transaction, new_id
from countermand.domain.events import Actor
from countermand.domain.refusals import Refusal
from countermand.domain.sources import accounts
from countermand.domain.sources.accounts import NO_SOURCE, SourceConnected, sources_stream
from countermand.domain.sources.setups import SETUPS, Setup


async def connect_source(engine: Engine, actor: Actor, setup: Setup) -> SourceConnected:
    """Tries the setup first. It replaces any source of the same name."""
    reserved = {NO_SOURCE, *engine.sources, *SETUPS} - {setup.service}
    if setup.source in reserved:
        raise accounts.name_taken()
    await engine.transact(actor, administered)  # Nobody else may have the server call out.
    try:
        await engine.services.try_out(setup)
    except Refusal as refusal:
        refusal.hint = "Nothing was stored."  # The usual hint is to ask an admin.
        raise
    connected = SourceConnected(setup.source, setup.service, new_id("login"), setup.place)
    credential = await engine.services.encrypt(connected.account, setup)

    def decide(transaction: Transaction) -> None:
        stream = sources_stream(administered(transaction).id)
        before = transaction.load(stream, accounts.evolve) or {}
        transaction.record(stream, accounts.connect(before, connected))
        transaction.credentials[connected.account] = credential
        if replaced := before.get(connected.name):
            transaction.credentials[replaced.id] = None

    await engine.transact(actor, decide)
    return connected


async def disconnect_source(engine: Engine, actor: Actor, name: str) -> None:
    def decide(transaction: Transaction) -> None:
        stream = sources_stream(administered(transaction).id)
        before = transaction.load(stream, accounts.evolve) or {}
        transaction.record(stream, accounts.disconnect(before, name))
        transaction.credentials[before[name].id] = None

    await engine.transact(actor, decide)
