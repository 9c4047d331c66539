"""Which user a filter means."""

from countermand.application.ports import View
from countermand.domain.changes.records import is_id, kind_of
from countermand.domain.refusals import Candidate, Reason, Refusal, not_found
from countermand.domain.text import match_key


def user_named(person: str, view: View, workspace: str | None, me: str | None) -> str:
    """A user's id is taken at its word, since someone who has left may be the one who is meant."""
    if is_id(person) and kind_of(person) == "user":
        return person
    if me and person.casefold() == "me":
        return me
    homes = [workspace] if workspace else [each.id for each in view.access.workspaces()]
    members = [member for home in homes for member in view.access.members(home)]
    users, key = view.access.users({member.user for member in members}), match_key(person)
    matches = {
        member.user
        for member in members
        if key in map(match_key, (member.person, users[member.user].email, users[member.user].name))
    }
    if len(matches) > 1:
        raise Refusal(
            Reason.AMBIGUOUS_REFERENCE,
            "More than one member goes by that name.",
            "Give the email or the id of the one who is meant.",
            candidates=[Candidate(user, users[user].email) for user in sorted(matches)],
        )
    if not matches:
        or_me = "`me`, or " if me else ""
        raise not_found("member", f"Give {or_me}a member's email, name or user id.")
    return matches.pop()
