"""The filters that the page, the command and the tool share, and who may see what."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

from msgspec.structs import replace
from pydantic import AfterValidator, BaseModel

from countermand.application.access.naming import user_named
from countermand.application.changes.activity.queries import ActivityFilter
from countermand.application.changes.activity.records import stored_field, traced_record
from countermand.application.changes.lens import Lens
from countermand.application.connector import Call
from countermand.application.ports import View
from countermand.domain.access.authority import refusal_for
from countermand.domain.changes.activity import Outcome
from countermand.domain.changes.records import is_id
from countermand.domain.inputs import printable
from countermand.domain.refusals import Reason, invalid, not_found

_DAY_ALONE = re.compile(r"\d{4}-\d\d-\d\d")
_MAX_LENGTH = 500


def instant_of(text: str, *, ends: bool = False) -> datetime:
    try:
        parsed = datetime.fromisoformat(text)
        whole_day = timedelta(days=ends and bool(_DAY_ALONE.fullmatch(text)))
        return parsed.replace(tzinfo=parsed.tzinfo or UTC).astimezone(UTC) + whole_day
    except (ValueError, OverflowError):
        raise ValueError("should be like 2027-01-31 or 2027-01-31T14:00") from None


def _time(text: str) -> str:
    instant_of(text, ends=True)
    return text


def _short(text: str) -> str:
    if len(text) > _MAX_LENGTH:
        raise ValueError(f"should have at most {_MAX_LENGTH} characters")
    if text.isspace():
        raise ValueError("should not be blank")
    return printable(text)


# Checked without a schema's help, since every chat pays for the tool list.
_Text = Annotated[str, AfterValidator(_short)]
_Time = Annotated[_Text, AfterValidator(_time)]


class Asked(BaseModel):
    """Mixed into each way's own inputs."""

    person: _Text | None = None
    app: _Text | None = None
    connection: _Text | None = None
    record: _Text | None = None
    field: _Text | None = None
    action: _Text | None = None
    outcome: Outcome | None = None
    since: _Time | None = None
    until: _Time | None = None


def in_the_store(
    asked: Asked, view: View, workspace: str | None, me: str | None = None
) -> ActivityFilter:
    """For the operator, who sees everything."""
    if asked.field and not asked.record:
        raise invalid("field", "needs a record too")
    if asked.record and not is_id(asked.record):
        raise invalid("record", "should be an id, such as deal:…", "Look it up with search.")
    if asked.action and not re.fullmatch("[a-z0-9_.]+", asked.action):
        raise not_found("action", "Name a change action, a tool or an event. Give ids as record.")
    since = instant_of(asked.since) if asked.since else None
    until = instant_of(asked.until, ends=True) if asked.until else None
    if since and until and until <= since:
        raise invalid("until", "should be later than since")
    return ActivityFilter(
        workspace,
        user=user_named(asked.person, view, workspace, me) if asked.person else None,
        app=asked.app,
        connection=asked.connection,
        action=asked.action,
        outcome=asked.outcome,
        record=asked.record,
        since=since,
        until=until,
        with_common=True,
    )


def within_reach(asked: Asked, call: Call, lens: Lens) -> ActivityFilter:
    """Admins and auditors see the workspace, and others what they did themselves."""
    me = call.actor.user
    wanted = in_the_store(asked, lens.view, lens.workspace, me)
    if not call.authority.oversees:
        if wanted.user not in (None, me):
            raise refusal_for(Reason.PERMISSION_DENIED)
        wanted = replace(wanted, user=me)
    if asked.record:
        record = traced_record(call, lens, asked.record)
        field = stored_field(lens, record, asked.field) if asked.field else None
        wanted = replace(wanted, field=field)
    return replace(wanted, connector=call.connector.name, viewer=me)
