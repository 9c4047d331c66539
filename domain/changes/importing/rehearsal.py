"""A workspace that holds nothing, to try a plan on before a real one is created for it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from typing import Any

from countermand.domain.access.needs import PlanName
from countermand.domain.changes.conditions import Condition, Grouping, Tally
from countermand.domain.changes.kinds import Kind, Kinds
from countermand.domain.changes.records import Record
from countermand.domain.refusals import not_found


@dataclass(frozen=True)
class NoRecords:
    kinds: Kinds
    currency: str
    now: datetime
    workspace: str = ""
    plan_name: PlanName = "command"
    me: str | None = None
    meanings: dict[str, str] = field(default_factory=dict)
    _serials: "count[int]" = field(default_factory=count)

    def new_id(self, kind: Kind, item: int = 0) -> str:
        return f"{kind.name}:{next(self._serials):024x}"

    def is_spent(self, key: str) -> bool:
        return False

    def get(self, kind: Kind, reference: str) -> Record:
        raise not_found(kind.name)

    def find(
        self,
        kind: Kind,
        field: str,
        values: Iterable[str],
        *,
        hidden: bool = False,
        owner: str | None = None,
    ) -> list[Record]:
        return []

    def every(self, kind: Kind) -> list[Record]:
        return []

    def matching(
        self, kind: Kind, conditions: Sequence[Condition], *, archived: bool = False
    ) -> list[Record]:
        return []

    def tally(
        self,
        kind: Kind,
        conditions: Sequence[Condition],
        by: Grouping | None = None,
        *,
        archived: bool = False,
        hidden: bool = False,
    ) -> Mapping[Any, Tally]:
        return {}

    def load(self, ids: Collection[str]) -> Mapping[str, Record]:
        return {}

    def referrers(self, ids: Collection[str]) -> list[Record]:
        return []

    def can_see(self, record: Record) -> bool:
        return True

    def check_access(self, kind: Kind) -> None:
        """Only the operator rehearses."""
