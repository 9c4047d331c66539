"""The person record that stands for a member as an owner."""

from collections.abc import Collection

from countermand.domain.access.users import User
from countermand.domain.changes.kinds import PERSON
from countermand.domain.changes.plans import Create, Edit, Plan, Records
from countermand.domain.changes.records import Record
from countermand.domain.refusals import invalid

_FINAL = "It is part of a membership, and cannot be undone."


def plan_person(
    user: User, chosen: Record | None, taken: Collection[str], records: Records
) -> Plan:
    """Takes over the chosen record, or one with the user's email; otherwise creates one."""
    if chosen and chosen.id in taken:
        raise invalid("owner", "that owner already has a sign-in")
    same_email = (p for p in records.find(PERSON, "email", [user.email]) if p.id not in taken)
    person = chosen or next(same_email, None)
    values = {"name": user.name, "email": user.email}
    if person is None:
        return Plan([Create(records.new_id(PERSON), values)], irreversible=_FINAL)
    # Always an edit, so that undoing the import that created the record can no longer remove it.
    return Plan([Edit(person, {"email": user.email}, insists=True)], irreversible=_FINAL)
