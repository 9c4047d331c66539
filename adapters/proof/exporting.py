"""Writing a workspace's evidence, a piece at a time."""

import hashlib
from collections.abc import AsyncIterator
from functools import partial

import msgspec
from msgspec import Raw

from countermand.adapters.bootstrap import System
from countermand.adapters.proof.checkpoints import WorkspaceCheckpoint, sign
from countermand.adapters.proof.evidence import Entry
from countermand.adapters.proof.notary import Notarized
from countermand.adapters.proof.withholding import shown_of
from countermand.adapters.proof.workspaces import extended
from countermand.adapters.store import codec
from countermand.adapters.store.chain import START, ChainBroken, Mark, Vouching
from countermand.adapters.store.codec import StoredRow
from countermand.adapters.store.log import Log
from countermand.application.changes.activity.exporting import record_export
from countermand.domain.erasure.events import ERASURES
from countermand.domain.events import Actor
from countermand.domain.refusals import unavailable

EVENTS_AT_ONCE = 200
POSITIONS_AT_ONCE = 20_000


async def export_evidence(system: System, actor: Actor) -> AsyncIterator[bytes]:
    """Of the actor's workspace. The export is recorded and signed first, so it holds itself."""
    assert actor.workspace is not None
    await system.notary.sign()  # So that an export which is refused is not recorded.
    await record_export(system.engine, actor, "evidence", "jsonl")
    erasures = await system.store.read_log(_erasures)
    return _pieces(system, _Export(actor.workspace, erasures), await system.notary.sign())


class _Export:
    def __init__(self, workspace: str, erasures: int) -> None:
        self.workspace = workspace
        self.position = 0
        self.reached = START
        self.content = hashlib.sha256()
        self.vouching = Vouching()
        self._erasures = erasures

    def next_piece(self, last: int, log: Log) -> bytes:
        """The database passes over other workspaces' events, all but those that name this one."""
        until = min(self.position + POSITIONS_AT_ONCE, last)
        rows = log.stored_between(self.position, until, EVENTS_AT_ONCE, containing=self.workspace)
        if _erasures(log) != self._erasures:
            raise unavailable("Something was erased while the evidence was being written.")
        # No query follows, so the read cannot be started again once this has moved on.
        self.position = rows[-1][0] if len(rows) == EVENTS_AT_ONCE else until
        piece = b"".join(map(self._line, rows))
        self.content.update(piece)
        return piece

    def _line(self, row: StoredRow) -> bytes:
        proof = codec.proof_of(row)
        if proof is None or proof.workspace != self.workspace:
            return b""
        self.vouching.see(row, proof)
        self.reached = extended(self.reached, proof.leaf)
        return msgspec.json.encode(_entry(row, self.reached)) + b"\n"


async def _pieces(system: System, export: _Export, notarized: Notarized) -> AsyncIterator[bytes]:
    signed = notarized.signed.checkpoint
    while export.position < signed.events:
        if piece := await system.store.read_log(partial(export.next_piece, signed.events)):
            yield piece
    export.vouching.check()
    if export.reached != notarized.ends.get(export.workspace):
        raise ChainBroken("The workspace's events are not those that were signed.")
    keys = system.keys.usable()
    checkpoint = WorkspaceCheckpoint(
        *export.reached,
        signed.at,
        [key.public for key in keys],
        signed.accepted_at,
        export.workspace,
        export.content.hexdigest(),
    )
    yield f"{sign(checkpoint, keys).text}\n".encode()


def _entry(row: StoredRow, mark: Mark) -> Entry:
    _, stream, version, topic, state = row
    shown = shown_of(stream, topic, codec.data_in(state))
    state = codec.relinked(row, bytes.fromhex(mark.link), shown.data if shown.withheld else None)
    return Entry(mark.position, shown.stream, version, topic, Raw(state), shown.withheld)


def _erasures(log: Log) -> int:
    return log.version_of(ERASURES)
