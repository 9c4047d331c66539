"""Sending what is in the outbox: claim an attempt, call the mail server, record the outcome."""

import asyncio
import logging
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NoReturn, Protocol

from countermand.application.engine import Engine, Transaction, new_secret
from countermand.application.faults import report, report_wait
from countermand.application.mail.letters import Draft, Letter, Site
from countermand.domain.events import Actor
from countermand.domain.mail import outbox
from countermand.domain.mail.outbox import (
    Email,
    EmailAttempted,
    EmailDeferred,
    EmailDropped,
    EmailFailed,
    EmailRequeued,
    EmailSent,
    Outcome,
)
from countermand.domain.refusals import Refusal, not_found, refused

OUTBOX_APP = "the outbox"
POLL_SECONDS = 1.0
BATCH_SIZE = 20

logger = logging.getLogger(__name__)


class NotSent(Exception):
    """`why` goes in the log, so it quotes neither the address nor the mail server."""

    def __init__(self, why: str, *, is_final: bool = False) -> None:
        super().__init__(why)
        self.why = why
        self.is_final = is_final
        """Trying again would not help, or might deliver it twice."""


class MailServer(Protocol):
    async def send(self, letter: Letter) -> None:
        """Raises NotSent. Ends well within `outbox.ATTEMPT_TERM`."""


@dataclass(frozen=True)
class Sender:
    engine: Engine
    server: MailServer
    sites: Mapping[str, Site]
    count: Callable[[str], None]
    """Is told each outcome."""

    async def serve(self) -> NoReturn:
        while True:
            try:
                if await self.send_due():
                    continue
            except Exception as error:
                report_wait("Emails are waiting", error)
            await asyncio.sleep(POLL_SECONDS)

    async def send_due(self) -> bool:
        """Returns whether any was due."""
        now = self.engine.clock()
        due = await self.engine.store.read(lambda view: view.outbox.due(now, BATCH_SIZE))
        for email in due:
            attempt = asyncio.create_task(self._attempt(email))
            try:
                await asyncio.shield(attempt)
            except asyncio.CancelledError:  # A stopping node first learns the outcome.
                await asyncio.wait([attempt])
                raise
        return bool(due)

    async def _attempt(self, email: Email) -> None:
        actor = Actor(OUTBOX_APP, connector=email.queued.connector, workspace=email.workspace)
        claimed = await self._claimed(actor, email)
        if isinstance(claimed, Letter):
            failure = await self._send(email, claimed)
            claimed = await self.engine.transact(actor, partial(_settle, email.id, failure))
        if claimed:
            outcome = claimed.type.removeprefix("email.")
            self.count(outcome)
            if isinstance(claimed, EmailDeferred | EmailFailed):
                level = logging.ERROR if isinstance(claimed, EmailFailed) else logging.WARNING
                logger.log(level, "%s %s: %s", email.id, outcome, claimed.why)

    async def _claimed(self, actor: Actor, email: Email) -> Letter | Outcome | None:
        """One that cannot be written fails alone, or it would hold up all those behind it."""
        try:
            return await self.engine.transact(actor, partial(self._claim, email.id, new_secret("")))
        except Refusal:
            raise
        except Exception as error:
            return await self.engine.transact(actor, partial(_fail, email, _fault(email, error)))

    def _claim(
        self, email_id: str, secret: str, transaction: Transaction
    ) -> Letter | Outcome | None:
        email = transaction.load(email_id, outbox.evolve)
        if email is None or not outbox.is_due(email, transaction.now):
            return None
        result = outbox.given_up(email, transaction.now) or self._write(transaction, email, secret)
        transaction.record(email.id, [EmailAttempted() if isinstance(result, Letter) else result])
        return result

    def _write(self, transaction: Transaction, email: Email, secret: str) -> Letter | Outcome:
        site = self.sites.get(email.queued.connector)
        if site is None:
            return EmailFailed("Its connector is not installed.")
        letter = Draft(transaction, self.engine.kinds, email, site, secret).write()
        return letter or EmailDropped("What it was about no longer holds.")

    async def _send(self, email: Email, letter: Letter) -> NotSent | None:
        try:
            await self.server.send(letter)
        except NotSent as failure:
            return failure
        except Exception as error:
            return NotSent(_fault(email, error), is_final=True)
        return None


def _fault(email: Email, error: Exception) -> str:
    return f"Something went wrong in the server ({report(f'Sending {email.id}', error)})."


def _fail(email: Email, why: str, transaction: Transaction) -> EmailFailed | None:
    if transaction.load(email.id, outbox.evolve) != email:
        return None
    transaction.record(email.id, [failed := EmailFailed(why)])
    return failed


def _settle(email_id: str, failure: NotSent | None, transaction: Transaction) -> Outcome | None:
    email = transaction.load(email_id, outbox.evolve)
    if email is None or (failure and email.status != "sending"):
        return None
    outcome: Outcome = EmailSent()
    if failure:
        why, now = failure.why, transaction.now
        outcome = outbox.after_refusal(email, why, now, is_final=failure.is_final)
    transaction.record(email_id, [outcome])
    return outcome


async def hold_back(engine: Engine, actor: Actor) -> int:
    """For a restored store, which cannot know what was sent since. Returns how many it failed."""
    failed = EmailFailed(f"It was in a restored backup. {outbox.MAYBE_DELIVERED}")

    def decide(transaction: Transaction) -> int:
        pending = [email.id for email in transaction.view.outbox.unsent() if email.due_at]
        for last in transaction.latest(pending):
            transaction.record(last.stream, [failed])
        return len(pending)

    return await engine.transact(actor, decide, is_long=True)


async def requeue(engine: Engine, actor: Actor, ids: Collection[str]) -> None:
    await _overrule(engine, actor, ids, EmailRequeued())


async def discard(engine: Engine, actor: Actor, ids: Collection[str]) -> None:
    await _overrule(engine, actor, ids, EmailDropped("The operator discarded it."))


async def _overrule(
    engine: Engine, actor: Actor, ids: Collection[str], event: EmailRequeued | EmailDropped
) -> None:
    def decide(transaction: Transaction) -> None:
        for email_id in set(ids):
            email = transaction.load(email_id, outbox.evolve)
            if email is None:
                raise not_found("unsent email", "`countermand email list` shows their ids.")
            if email.status == "sending":
                raise refused(f"{email_id} is being sent.", "Wait for the outcome.")
            transaction.record(email_id, [event])

    await engine.transact(actor, decide)
