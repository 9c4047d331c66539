"""What an action is: a pure function from its inputs and the records it reads to a plan."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, Generic, Literal, Protocol, TypeVar

from msgspec import Struct

from countermand.domain.access.needs import Need, PlanName
from countermand.domain.changes.conditions import Condition, Grouping, Tally
from countermand.domain.changes.footprints import Footprint
from countermand.domain.changes.importing.sheets import OpenWorkbook
from countermand.domain.changes.kinds import Kind, Kinds
from countermand.domain.changes.records import Record, Values
from countermand.domain.inputs import Inputs

InputsT = TypeVar("InputsT", bound=Inputs)


class Records(Protocol):
    """All that a plan can know. Whatever it reads here is checked again as the change commits."""

    @property
    def kinds(self) -> Kinds: ...

    @property
    def workspace(self) -> str: ...

    @property
    def currency(self) -> str:
        """The workspace's currency."""

    @property
    def plan_name(self) -> PlanName:
        """The workspace's."""

    @property
    def me(self) -> str | None:
        """The acting person's record. An operator has none."""

    @property
    def now(self) -> datetime:
        """When the change was first planned, so that planning it again gives the same plan."""

    @property
    def meanings(self) -> dict[str, str]:
        """The id that each name has been taken to mean, which it goes on meaning."""

    def new_id(self, kind: Kind, item: int = 0) -> str:
        """An item of a batch gets the same ids whichever other items are made."""

    def is_spent(self, key: str) -> bool: ...

    def get(self, kind: Kind, reference: str) -> Record:
        """The record that an id or a name means. Refuses if there is none, or more than one."""

    def find(
        self,
        kind: Kind,
        field: str,
        values: Iterable[str],
        *,
        hidden: bool = False,
        owner: str | None = None,
    ) -> list[Record]:
        """The records whose field matches one of the values, oldest first.

        With `hidden`, also those that the person may not see, so that a plan does not double one.
        With `owner`, only that person's are read, and only theirs can upset the plan.
        """

    def every(self, kind: Kind) -> list[Record]:
        """All records of a kind that has few, oldest first."""

    def matching(
        self, kind: Kind, conditions: Sequence[Condition], *, archived: bool = False
    ) -> list[Record]:
        """Oldest first. One that comes to match during the commit counts as coming after it."""

    def tally(
        self,
        kind: Kind,
        conditions: Sequence[Condition],
        by: Grouping | None = None,
        *,
        archived: bool = False,
        hidden: bool = False,
    ) -> Mapping[Any, Tally]:
        """Counts and totals, for each group that has any. Like `matching`, it does not see what
        earlier items of a batch did, and sees archived or hidden records only if asked to.
        """

    def load(self, ids: Collection[str]) -> Mapping[str, Record]:
        """Those of the records that exist, whether or not the acting person may see them."""

    def referrers(self, ids: Collection[str]) -> list[Record]:
        """The records that refer to any of these, whether or not the person may see them."""

    def can_see(self, record: Record) -> bool: ...

    def check_access(self, kind: Kind) -> None:
        """Refuses a kind that is closed to the person or the connection, as reading one would."""


class Create(Struct, frozen=True):
    id: str
    values: Values


class _OnRecord(Struct, frozen=True):
    record: Record

    @property
    def id(self) -> str:
        return self.record.id


class Edit(_OnRecord, frozen=True):
    values: Values = {}
    adds: Mapping[str, Decimal] = {}
    """Amounts to add to Number fields. Additions can be undone in any order."""
    insists: bool = False
    """Writes `values` even where they are already there, as a measurement does."""


class Remove(_OnRecord, frozen=True):
    pass


Step = Create | Edit | Remove


class Notice(Struct, frozen=True, omit_defaults=True):
    """An email to a person about a record that the plan writes. It holds no text of people's."""

    person: str
    record: str
    role: str
    """What the card calls the person, such as "owner"."""
    news: str
    """The subject, such as "An action was assigned to you"."""
    fields: tuple[str, ...] = ()
    """Those whose values the email gives, besides the record's name."""
    only_while: tuple[tuple[str, str], ...] = ()
    """Fields, each with a choice or an id that it must still have when the email goes out."""

    def holds_for(self, record: Record) -> bool:
        return all(value in (record.get(name) or "").split() for name, value in self.only_while)


class Plan(Struct, frozen=True):
    steps: Sequence[Step]
    """At most one for each record, the main record first."""
    notes: Sequence[str] = ()
    """What else the card should say. Notes may quote people's text."""
    irreversible: str | None = None
    """Why the change cannot be undone, if it cannot."""
    spends: Sequence[str] = ()
    """Keys that `is_spent` reports from then on, even if the change is undone."""
    notices: Sequence[Notice] = ()
    """Whom to email once it is applied. Only for an action that declares `emails`."""


class Batch(Struct, frozen=True):
    """Plans made in order, each on the records as the earlier ones leave them."""

    items: Sequence[Callable[[Records], Plan]]


@dataclass(frozen=True)
class Intake:
    """Turns inputs that hold a file into those that are planned and logged, before the preview."""

    read: Callable[[Any, OpenWorkbook], Inputs]
    gives: type[Inputs]


@dataclass(frozen=True)
class Action(Generic[InputsT]):
    name: str
    description: str
    inputs: type[InputsT]
    plan: Callable[[InputsT, Records], Plan | Batch]
    _: KW_ONLY
    need: Need = Need()  # noqa: RUF009 (immutable)
    """What it takes, besides being allowed to make changes."""
    touches: Footprint | None = None
    """All that it may write. One that does not say may write anything, which no contract covers."""
    works_on: Sequence[Kind] = ()
    """For an action on any of several kinds. It is offered to those who can read one of them."""
    also_reads: Sequence[Kind] = ()
    """Kinds outside its own area. It is offered to those who can read them all."""
    background: Literal["never", "if_large", "always"] = "never"
    """Whether applying it starts a job. A large one is then committed in parts."""
    finish: Callable[[InputsT, Records, Plan], Plan] | None = None
    """Completes the plan in its job, with results that were not worked out for the card."""
    listed: bool = True
    """Offered by name. One that is not listed serves a command of its own, as import does."""
    is_separable: bool = False
    """Each record's write makes sense alone, so a rewind may take back some and leave others."""
    emails: bool = False
    """Whether its plans may hold notices, which makes the tool that applies it open-world."""

    intake: Intake | None = None
    looked_up: type[Inputs] | None = None
    """What its connector's look-up makes of the inputs, which is then planned and logged."""

    def __post_init__(self) -> None:
        if self.emails and self.background == "if_large":
            raise ValueError(f"{self.name} may be committed in parts, so it cannot email.")

    @property
    def planned_inputs(self) -> type[Inputs]:
        return self.intake.gives if self.intake else self.looked_up or self.inputs

    def plan_one(self, inputs: InputsT, records: Records) -> Plan:
        """For building on an action that is not a batch."""
        plan = self.plan(inputs, records)
        if isinstance(plan, Batch):
            raise TypeError(f"{self.name} is a batch.")
        return plan


AnyAction = Action[Any]
