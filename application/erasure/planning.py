"""Working out one erasure from the log, and recording it in one transaction."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

from msgspec.structs import replace

from countermand.application.access.connections import end_connections
from countermand.application.engine import Transaction, new_id
from countermand.application.erasure.findings import Findings
from countermand.application.erasure.requests import Erasure, Request
from countermand.application.erasure.search import Search
from countermand.application.erasure.subjects import Subject, person_records
from countermand.domain.access import invitations, users
from countermand.domain.access.invitations import InvitationWithdrawn, Invited
from countermand.domain.access.members import MemberEvent
from countermand.domain.access.users import (
    User,
    UserErased,
    UserHidden,
    UserRegistered,
    UserRenamed,
)
from countermand.domain.changes.cards import Card
from countermand.domain.changes.change import ChangeApplied
from countermand.domain.changes.kinds import Kinds
from countermand.domain.changes.records import (
    Record,
    RecordEdited,
    Write,
    record_after,
)
from countermand.domain.changes.writes import next_version
from countermand.domain.erasure.events import ERASURES, ErasureMade, Remains, SweepOwed
from countermand.domain.erasure.identity import Clues, Identity, identify
from countermand.domain.erasure.mentions import ERASED, sameness
from countermand.domain.erasure.redaction import Redactor
from countermand.domain.events import Actor, Event, Recorded
from countermand.domain.refusals import Candidate
from countermand.domain.text import counted

ACTION = "erase"
EVENTS_VOUCHED_FOR_AT_ONCE = 1_000
_Sign = Callable[[bytes], list[str]]


class ErasurePlan:
    """Making one searches the log. It can then be shown, or recorded."""

    def __init__(
        self, transaction: Transaction, kinds: Kinds, subject: Subject, request: Request
    ) -> None:
        self._transaction, self._subject = transaction, subject
        view, given = transaction.view, {"also": request.also, "keep": request.keep}
        asked = [subject.user] if subject.user and not subject.user.is_erased else []
        self._users = {user.id: user for user in asked}
        self._hidden: dict[str, set[str]] = defaultdict(set)
        self._identities: dict[str, Identity] = {}
        for workspace, seeds in subject.seeds.items():
            search = Search(view, kinds, workspace, seeds)
            search.run([*_terms_of(asked), *subject.addresses, *request.also])
            found = {user.id: user for user in (*asked, *search.users)}
            self._users |= found
            for user in found.values():
                self._hidden[user.id].add(workspace)
            self._identities[workspace] = identify(
                search.own,
                search.clues,
                known_as=[*_terms_of(found.values()), *subject.addresses],
                **given,
            )
        self._erased = [user for user in self._users.values() if self._is_unneeded(user)]
        self._findings = Findings(
            {workspace: Redactor(each, kinds) for workspace, each in self._identities.items()},
            {
                user.id: Redactor(identify((), Clues(), known_as=_terms_of([user]), **given), kinds)
                for user in self._erased
            },
            subject.is_everywhere,
        )
        self._findings.gather(view)
        self._left = self._findings.left
        for user in self._users.values():
            for was in view.log.history(user.id):
                if (event := self._left_of_sign_in(user, was)) != was.event:
                    self._left[was.position] = replace(was, event=event)
        self._written = {r.stream for r in self._left.values() if isinstance(r.event, Write)}

    def shown(self) -> Erasure:
        def all_(name: str) -> set[str]:
            return {item for each in self._identities.values() for item in getattr(each, name)}

        own, about = all_("own"), all_("about") & self._written
        names = {w.id: w.name for w in self._transaction.view.access.workspaces()}
        return Erasure(
            own=self._named(own),
            about=self._named(about),
            mentioning=self._named(self._written - own - about),
            terms=_distinct(all_("sure")),
            doubtful=_distinct(all_("doubtful")),
            namesakes=self._named(all_("namesakes")),
            unclear=self._named(self._findings.unclear),
            referring=self._named(all_("near") - all_("about") - self._written),
            leaves=[names[member.workspace] for member in self._subject.memberships],
            erases_sign_in=bool(self._erased),
            keeps_sign_in=len(self._erased) < len(self._users),
            events=len(self._left),
        )

    def record(self, sign: _Sign) -> None:
        transaction = self._transaction
        if not self._left:
            return
        transaction.watch(self._findings.would_change_with)
        left = sorted(self._left.values(), key=lambda each: each.position)
        transaction.rewrites = transaction.view.log.rewrites(left)
        remains: dict[str | None, list[Remains]] = defaultdict(list)
        for each, rewrite in zip(left, transaction.rewrites, strict=True):
            remains[each.actor.workspace].append(Remains(each.stream, each.version, rewrite.digest))
        for workspace, listed in remains.items():
            self._vouch(workspace, listed, sign)
        last_writes = transaction.latest(self._written)
        edited: list[str] = []
        for workspace in self._identities:
            edited += self._record_change(workspace, last_writes, len(remains[workspace]))
        self._end_access()
        transaction.record(ERASURES, [SweepOwed(edited)], self._actor_in(None))

    def _vouch(self, workspace: str | None, remains: Sequence[Remains], sign: _Sign) -> None:
        stream, size, made = new_id("erasure"), EVENTS_VOUCHED_FOR_AT_ONCE, []
        for version, start in enumerate(range(0, len(remains), size), 1):
            part = ErasureMade(self._subject.id, list(remains[start : start + size]))
            made.append(replace(part, signatures=sign(part.statement(workspace, stream, version))))
        self._transaction.record(stream, made, self._actor_in(workspace))

    def _record_change(
        self, workspace: str, last_writes: Iterable[Recorded], events: int
    ) -> list[str]:
        """Writing each record anew updates the read models, and makes open forms stale."""
        transaction, change = self._transaction, new_id("change")
        actor, own = self._actor_in(workspace), self._identities[workspace].own
        versions = {}
        for last in sorted(last_writes, key=lambda last: (last.stream not in own, last.stream)):
            was, left = record_after(last), record_after(self._left.get(last.position, last))
            if was and left and was != left and last.actor.workspace == workspace:
                record = next_version(left, transaction.now)
                edit = RecordEdited(change, record, _differing(was, left))
                transaction.record(record.id, [edit], actor)
                versions[record.id] = record.version
        summary = f"Erases a person's data from {counted(events, 'event')}. It cannot be undone."
        card = Card(summary, [], undoable=False, records_not_shown=len(versions))
        transaction.record(change, [ChangeApplied(ACTION, card, versions)], actor)
        return list(versions)

    def _end_access(self) -> None:
        transaction = self._transaction
        for each in self._left.values():
            is_invitation = isinstance(each.event, Invited)
            if is_invitation and transaction.load(each.stream, invitations.evolve) is not None:
                actor = self._actor_in(each.actor.workspace)
                transaction.record(each.stream, [InvitationWithdrawn()], actor)
        for user in self._users.values():
            transaction.load(user.id, users.evolve)
            transaction.watch(partial(_joins, user.id))
            hidden = UserHidden(tuple(sorted({*user.hidden_in, *self._hidden[user.id]})))
            staying = [hidden, UserRenamed(user.name, user.email)]
            events = [UserErased()] if user in self._erased else staying
            transaction.record(user.id, events, self._actor_in(None))
            if user in self._erased:
                end_connections(transaction, user.id, "The person was erased.", lambda _: True)

    def _left_of_sign_in(self, user: User, was: Recorded) -> Event:
        """If it stays, its name moves to an event that is in no workspace's evidence."""
        if user in self._erased:
            return users.without_person(was.event)
        if isinstance(was.event, UserRegistered) and was.actor.workspace in self._hidden[user.id]:
            return replace(was.event, name=ERASED, email=ERASED)
        return was.event

    def _is_unneeded(self, user: User) -> bool:
        """A sign-in stays while any other workspace that it was in still knows the person."""
        known_in = person_records(self._transaction.view, user.id).keys()
        return known_in <= {*user.hidden_in, *self._hidden[user.id]}

    def _actor_in(self, workspace: str | None) -> Actor:
        return replace(self._transaction.actor, workspace=workspace)

    def _named(self, ids: Collection[str]) -> list[Candidate]:
        last = (each.event for each in self._transaction.view.log.latest(sorted(ids)))
        return [Candidate(w.record.id, w.record.name) for w in last if isinstance(w, Write)]


def _differing(was: Record, left: Record) -> dict[str, str | None]:
    """With what is left as the value before. A field whose own name has gone is not named."""
    names = {*left.values, *(name for name in was.values if "." not in name)}
    return {name: left.get(name) for name in sorted(names) if was.get(name) != left.get(name)}


def _terms_of(people: Iterable[User]) -> list[str]:
    return [term for user in people for term in (user.name, user.email)]


def _distinct(terms: Iterable[str]) -> list[str]:
    return sorted({sameness(term): term for term in sorted(terms, reverse=True)}.values())


def _joins(user: str, event: Event) -> bool:
    return isinstance(event, MemberEvent) and event.member.user == user
