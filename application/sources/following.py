"""What a followed figure is. A connector's is read as it is shown, an outside one on schedule."""

from datetime import datetime
from weakref import WeakKeyDictionary

from msgspec import Struct

from countermand.application.changes.lens import Lens
from countermand.application.connector import Call
from countermand.application.engine import Engine, Transaction
from countermand.application.sources.figures import Followed, Source
from countermand.application.sources.outside import accounts_of
from countermand.application.sources.services import Login
from countermand.domain.access.authority import Authority, refusal_for
from countermand.domain.access.members import Member
from countermand.domain.access.needs import Module
from countermand.domain.events import Recorded
from countermand.domain.refusals import Reason, Refusal, invalid
from countermand.domain.sources import readings
from countermand.domain.sources.accounts import COMPANIES, GA4, NO_SOURCE, Account, not_connected
from countermand.domain.sources.readings import Kept, Reading, ReadingEvent, reading_stream


class Latest(Struct, frozen=True):
    reading: Reading | None
    problem: str | None = None
    read_at: datetime | None = None
    """None for a connector's figure, which is read afresh each time."""


# A lens lasts for one read, so nothing kept under it can go stale.
_LATEST = WeakKeyDictionary[Lens, dict[Followed, Latest]]()
_MEMBERS = WeakKeyDictionary[Lens, dict[str | None, Member]]()


def latest_of(engine: Engine, lens: Lens, followed: Followed) -> Latest:
    """Calls nothing outside. A figure that its person may no longer read has no reading."""
    known = _LATEST.setdefault(lens, {})
    if followed not in known:
        try:
            known[followed] = _latest(engine, lens, followed)
        except Refusal as refusal:
            if refusal.reason is Reason.UNAVAILABLE:
                raise
            known[followed] = Latest(None, problem_of(refusal))
    return known[followed]


async def read_now(call: Call, followed: Followed) -> Reading:
    """An outside reading is kept, so whatever follows that figure shows it at once."""
    engine, question = call.engine, followed.question

    def prepare(lens: Lens) -> Reading | Login:
        if source := engine.sources.get(followed.source):
            return _read(source, lens, followed)
        connected = [name for name in accounts_of(lens.view, lens.workspace) if name != COMPANIES]
        if followed.source not in (GA4, *connected):
            choices = ", ".join([*engine.sources, *connected, NO_SOURCE])
            raise invalid("source", "there is no such source", f"Use one of: {choices}.")
        account = account_for(lens, followed)
        return Login(account, lens.view.log.credential(account.id))

    found = await call.read(prepare)
    if isinstance(found, Reading):
        return found
    reading = await engine.services.figure(found, question)
    stream = reading_stream(found.account.id, question)

    def keep(transaction: Transaction) -> None:
        kept_in(transaction, stream)
        transaction.record(stream, readings.take(question, reading, transaction.now))

    await engine.transact(call.actor, keep)
    return reading


def account_for(lens: Lens, followed: Followed) -> Account:
    _authority_of(lens, followed.person)
    if account := accounts_of(lens.view, lens.workspace).get(followed.source):
        return account
    raise not_connected(followed.source)


def kept_in(transaction: Transaction, stream: str) -> Kept:
    return kept_after(*transaction.latest([stream]))


def kept_after(last: Recorded | None = None) -> Kept:
    return last.event.kept if last and isinstance(last.event, ReadingEvent) else Kept()


def problem_of(refusal: Refusal) -> str:
    return " ".join(filter(None, (refusal.message, refusal.detail)))


def _latest(engine: Engine, lens: Lens, followed: Followed) -> Latest:
    if source := engine.sources.get(followed.source):
        return Latest(_read(source, lens, followed))
    stream = reading_stream(account_for(lens, followed).id, followed.question)
    kept = kept_after(*lens.view.log.latest([stream]))
    if kept.reading is None:
        return Latest(None, kept.problem or "The source is about to be read for the first time.")
    return Latest(kept.standing_reading(engine.clock()), kept.problem, kept.read_at)


def _read(source: Source, lens: Lens, followed: Followed) -> Reading:
    authority = _authority_of(lens, followed.person)
    if not authority.workspace.has(Module(source.connector)):
        raise refusal_for(Reason.MODULE_DISABLED)
    return source.read(Lens(lens.view, authority, lens.kinds), followed.question)


def _authority_of(lens: Lens, person: str | None) -> Authority:
    if lens not in _MEMBERS:
        _MEMBERS[lens] = {each.person: each for each in lens.view.access.members(lens.workspace)}
    member = _MEMBERS[lens].get(person)
    if member is None or member.via_portal:
        raise Refusal(
            Reason.PERMISSION_DENIED,
            "The source is read as the person who sets up the sync, who must be a member of the"
            " workspace itself.",
            "A member can set it up.",
        )
    return Authority(lens.authority.workspace, member)
