"""countermand log, key and evidence."""

import re
import sys
from collections import deque
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

import click

from countermand.adapters.bootstrap import System, operator
from countermand.adapters.cli.common import (
    errors_as_messages,
    on_store,
    workspace_option,
    yes_option,
)
from countermand.adapters.cli.display import plain, progress_bars
from countermand.adapters.private_files import private_file
from countermand.adapters.proof import verifying
from countermand.adapters.proof.checkpoints import (
    C,
    Checkpoint,
    Contradicted,
    LogCheckpoint,
    WorkspaceCheckpoint,
    moment,
    parse,
)
from countermand.adapters.proof.evidence import verify_evidence
from countermand.adapters.proof.exporting import export_evidence
from countermand.adapters.store.chain import ChainBroken, Mark
from countermand.application.access.workspaces import find_workspace
from countermand.application.proof import record_act
from countermand.domain.proof import KeyRotated, LogAccepted
from countermand.domain.text import counted

_PUBLIC_KEY = re.compile("ed25519:[0-9a-f]{64}")
_AFTER_A_RESTORE = "If an older backup was restored on purpose, run `countermand log accept`."
_since_option = click.option(
    "--since", type=click.File("rb"), help="A file that ends in an earlier checkpoint."
)


@click.group()
def log() -> None:
    """Check and sign the event log."""


@log.command("verify")
@_since_option
@on_store(prepares=False)
def verify_log(system: System, since: BinaryIO | None) -> None:
    """Check every event against the chain and the checkpoints. Exit 1 at the first bad one."""
    end = verify_store(system, _checkpoint_in(since, LogCheckpoint))
    click.echo(f"The chain holds over {counted(end.position, 'event')}, and ends in {end.link}")


def verify_store(system: System, earlier: LogCheckpoint | None) -> Mark:
    """Says how much of the log is signed."""
    try:
        with progress_bars() as progress:
            end, newest = verifying.verify(system.store.log, system.notary, progress, earlier)
    except Contradicted as error:
        raise ChainBroken(f"{error} {_AFTER_A_RESTORE}") from None
    if newest:
        click.echo(f"It is signed up to event {newest.events}, by {newest.name}.")
        _note_acceptance(newest)
    if unsigned := end.position - (newest.events if newest else 0):
        click.echo(f"{counted(unsigned, 'event')} at the end can still be changed unnoticed,")
        click.echo("until a server or `countermand log checkpoint` signs the log.")
    return end


@log.command()
@on_store(prepares=False)
async def checkpoint(system: System) -> None:
    """Sign the log as far as it goes, and print the checkpoint. A server does this by itself."""
    click.echo((await system.notary.sign()).signed.text)


@log.command()
@click.option("--why", required=True, help="The reason, which goes into the log.")
@yes_option
@on_store()
async def accept(system: System, why: str, yes: bool) -> None:
    """Sign the log as it stands, after restoring an older backup or losing the key."""
    if not why.strip():
        raise click.BadParameter("should not be blank: auditors will read it.", param_hint="--why")
    if broken := system.store.log.first_break():
        raise ChainBroken(broken)
    if not yes:
        click.echo("This sets every earlier checkpoint aside. Evidence will say so from now on.")
        click.confirm("Accept the log as it stands?", abort=True)
    await record_act(system.engine, operator(), LogAccepted(plain(why)))
    signed, _ = await system.notary.accept()
    click.echo(f"Signed {counted(signed.checkpoint.events, 'event')} with {system.keys.public[0]}")


@click.group()
def key() -> None:
    """Show or rotate the key that signs the log and encrypts stored secrets."""


@key.command()
@on_store(prepares=False)
async def show(system: System) -> None:
    """Print the public key, which is all that an auditor needs."""
    click.echo(system.keys.usable()[0].public)


@key.command()
@on_store()
async def rotate(system: System) -> None:
    """Put a new key into use. The old ones go on signing and decrypting."""
    await system.notary.sign()
    system.keys.rotate()
    await record_act(system.engine, operator(), KeyRotated(system.keys.public[0]))
    await system.notary.sign()
    click.echo(system.keys.public[0])


@click.group()
def evidence() -> None:
    """Export one workspace's signed history, or verify it offline."""


@evidence.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
@workspace_option
@on_store()
async def export(system: System, file: Path | None, workspace: str | None) -> None:
    """Write a workspace's evidence to a new FILE, or to the output."""
    if file and file.exists():  # noqa: ASYNC240 (nothing else is waiting)
        raise FileExistsError(f"{file} exists, and may hold a checkpoint that is worth keeping.")
    actor = operator((await find_workspace(system.engine, workspace)).id)
    with private_file(file, replaces=False) if file else nullcontext(sys.stdout.buffer) as output:
        async for piece in await export_evidence(system, actor):
            output.write(piece)
        output.flush()


@evidence.command("verify")
@click.argument("file", type=click.File("rb"))
@click.option("--key", "public_key", required=True, help="From `countermand key show`.")
@_since_option
def verify_file(file: BinaryIO, public_key: str, since: BinaryIO | None) -> None:
    """Check evidence with the public key alone. Exit 1 at the first bad event."""
    if not _PUBLIC_KEY.fullmatch(public_key):
        raise click.BadParameter(
            "should be ed25519: and 64 hexadecimal digits.", param_hint="--key"
        )
    with errors_as_messages():
        earlier = _checkpoint_in(since, WorkspaceCheckpoint)
        signed, erased, withheld = verify_evidence(file, public_key, earlier)
    events = counted(signed.events, "event")
    click.echo(
        f"The evidence holds: {events} of {plain(signed.workspace)}, to {moment(signed.at)}."
    )
    if earlier:
        but = ", but for what is erased or withheld" if erased or withheld else ""
        click.echo(f"The first {earlier.events} are as {earlier.name} signed them{but}.")
    for other in signed.keys:
        if other != public_key:
            click.echo(f"The key vouches for another: {plain(other)}")
    _note_acceptance(signed)
    for what, counts in (("Partly erased", erased), ("With secrets withheld", withheld)):
        if listed := ", ".join(f"{n:,} {plain(topic)}" for topic, n in sorted(counts.items())):
            click.echo(f"{what}: {listed}")


def _checkpoint_in(file: BinaryIO | None, kind: type[C]) -> C | None:
    """Whoever kept it vouches for it, so it counts even if its key has been retired."""
    if file is None:
        return None
    last_line = b"".join(deque((line for line in file if line.strip()), maxlen=1))
    try:
        return parse(last_line, kind, "Its last line").checkpoint
    except ChainBroken as error:  # Which here says nothing of the chain.
        source = "log checkpoint" if kind is LogCheckpoint else "evidence export"
        problem = f"should end in the line that `countermand {source}` ends with. {plain(error)}"
        raise click.BadParameter(problem, param_hint="--since") from None


def _note_acceptance(checkpoint: Checkpoint) -> None:
    if checkpoint.accepted_at:
        when = moment(checkpoint.accepted_at)
        click.echo(f"At {when}, the operator set the earlier checkpoints aside.")
