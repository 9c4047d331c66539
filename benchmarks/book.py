"""A fictional sales book of any size, written into a store through the engine."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import partial
from itertools import product

from benchmarks.places import Place
from countermand.adapters.bootstrap import System, open_system, operator
from countermand.application.access.connections import SCRIPT_APP, ScriptToken, issue_token
from countermand.application.access.members import NewMember, add_member
from countermand.application.access.sessions import start_session
from countermand.application.access.workspaces import NewWorkspace, create_workspace
from countermand.application.changes.planning import apply_unpreviewed
from countermand.application.connector import Call
from countermand.application.engine import Engine, Transaction, new_secret
from countermand.domain.access import users
from countermand.domain.access.connections import App, Approval, Consent
from countermand.domain.access.members import Member
from countermand.domain.access.tokens import RefreshTokenIssued, refresh_token_stream
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.plans import Create, Edit, Plan, Records
from countermand.domain.events import Actor, fold
from countermand.domain.signal.kinds import ACCOUNT, CONTACT, DEAL
from countermand.domain.signal.stages import STAGE
from countermand.projections import replay
from countermand.projections.sql import chunks

PEOPLE = 32
ADMIN = "admin@example.com"
CLIENT_ID = "https://load.example/client.json"
RECORDS_PER_CHANGE = 2_000
_SYLLABLES = [consonant + vowel for consonant, vowel in product("bdfgklmnprstvz", "aeiou")]
_OFFERS = ["pilot", "rollout", "renewal", "upgrade"]

Values = dict[str, str]


@dataclass
class Book:
    """What the store holds, for choosing calls and checking their answers."""

    place: Place
    tokens: list[str] = field(default_factory=list)
    session: str = ""
    """An admin's, for the pages."""
    refresh_token: str = ""
    consultant_token: str = ""
    people: list[str] = field(default_factory=list)
    objectives: dict[str, Values] = field(default_factory=dict)
    accounts: dict[str, Values] = field(default_factory=dict)
    contacts: dict[str, Values] = field(default_factory=dict)
    deals: dict[str, Values] = field(default_factory=dict)
    statuses: dict[str, str] = field(default_factory=dict)
    """By stage."""

    @property
    def records(self) -> dict[str, Values]:
        return self.accounts | self.contacts | self.deals


async def write_book(place: Place, size: int, chance: random.Random, events: int = 0) -> Book:
    """One record in twenty is an account, three are contacts, and the rest are deals.

    Deals are then edited until the log has that many events.
    """
    with open_system(place.settings) as system:
        book, call = await start_book(system, place, "signal")
        for stage in await call.read(lambda lens: lens.every(lens.select(STAGE))):
            book.statuses[stage.id] = stage.values["status"]
        await _add_records(call, book, size, chance)
        while (lacking := events - system.store.log.head()) > 0:
            await _edit_amounts(call, book, min(lacking, RECORDS_PER_CHANGE), chance)
        await system.notary.sign()  # As a server would have, while the log grew.
    return book


async def start_book(system: System, place: Place, connector_name: str) -> tuple[Book, Call]:
    """A workspace whose people each have a token, and the operator's call in it."""
    replay.prepare(system.store.runner)
    book, engine, connector = Book(place), system.engine, system.connectors[connector_name]
    workspace = await create_workspace(
        engine, operator(), NewWorkspace(name="Benchmark"), system.connectors.values()
    )
    actor = operator(workspace.id)

    async def connect(new: NewMember) -> tuple[Member, ScriptToken]:
        member = await add_member(engine, actor, new, "no password")
        approval = Approval(member.user, workspace.id, App(SCRIPT_APP, "Load"), Consent(True))
        return member, await issue_token(engine, actor, connector, approval, timedelta(days=1))

    for number in range(PEOPLE):
        new = NewMember(name=f"Seller {number}", email=f"seller{number}@example.com")
        member, issued = await connect(new)
        book.tokens.append(issued.token)
        book.people.append(member.person)
    if connector.dialect.reaches_client_accounts:
        consultant = NewMember(email="consultant@example.com", via_portal=True)
        book.consultant_token = (await connect(consultant))[1].token
    book.session = await _sign_in_an_admin(engine, actor)
    book.refresh_token = await engine.transact(actor, partial(_refreshing, issued.connection))
    return book, system.as_operator(connector, workspace)


def word(chance: random.Random) -> str:
    return "".join(chance.choices(_SYLLABLES, k=3)).capitalize()


def _refreshing(connection: str, transaction: Transaction) -> str:
    token, expires_at = new_secret(""), transaction.now + timedelta(days=1)
    issued = RefreshTokenIssued(connection, CLIENT_ID, True, expires_at)
    transaction.record(refresh_token_stream(token), [issued])
    return token


async def _sign_in_an_admin(engine: Engine, actor: Actor) -> str:
    new = NewMember(name="Admin", email=ADMIN, role="admin")
    admin = await add_member(engine, actor, new, "no password")
    user = await engine.store.read(lambda view: fold(users.evolve, view.log.history(admin.user)))
    assert user is not None
    return await start_session(engine, actor, user)


async def _add_records(call: Call, book: Book, size: int, chance: random.Random) -> None:
    def account() -> Values:
        return {
            "name": f"{word(chance)} {word(chance)}",
            "location": word(chance),
            "owner": chance.choice(book.people),
        }

    def contact() -> Values:
        name = word(chance)
        return {
            "name": f"{name} {word(chance)}",
            "email": f"{name.lower()}@{word(chance).lower()}.example",
            "account": chance.choice(accounts),
            "owner": chance.choice(book.people),
        }

    def deal() -> Values:
        return {
            "name": f"{word(chance)} {chance.choice(_OFFERS)}",
            "amount": _amount(chance),
            "stage": chance.choice(stages),
            "account": chance.choice(accounts),
            "contact": chance.choice(contacts),
            "owner": chance.choice(book.people),
            "close_date": str(date(2030, 1, 1) + timedelta(chance.randrange(730))),
        }

    book.accounts = await create_records(call, ACCOUNT, size // 20, account)
    accounts, stages = list(book.accounts), list(book.statuses)
    book.contacts = await create_records(call, CONTACT, 3 * len(accounts), contact)
    contacts = list(book.contacts)
    book.deals = await create_records(call, DEAL, size - len(book.records), deal)


async def create_records(
    call: Call, kind: Kind, count: int, make: Callable[[], Values]
) -> dict[str, Values]:
    def decide(batch: list[Values], transaction: Transaction) -> dict[str, Values]:
        made: dict[str, Values] = {}

        def plan(records: Records) -> Plan:
            made.update((records.new_id(kind), values) for values in batch)
            return Plan([Create(record_id, values) for record_id, values in made.items()])

        apply_unpreviewed(transaction, call.lens(transaction.view), "add_sample_data", plan)
        return made

    created: dict[str, Values] = {}
    for batch in chunks((make() for _ in range(count)), RECORDS_PER_CHANGE):
        created |= await call.transact(partial(decide, batch))
    return created


async def _edit_amounts(call: Call, book: Book, count: int, chance: random.Random) -> None:
    deals = chance.sample(list(book.deals), min(count, len(book.deals)))
    amounts = {deal: {"amount": _amount(chance)} for deal in deals}

    def plan(records: Records) -> Plan:
        return Plan([Edit(records.get(DEAL, deal), values) for deal, values in amounts.items()])

    await call.transact(lambda t: apply_unpreviewed(t, call.lens(t.view), "edit_amounts", plan))


def _amount(chance: random.Random) -> str:
    return f"{chance.randrange(100, 100_000)}.00 USD"
