"""Why a call was refused. Each connector words these in its own envelope and codes."""

from collections.abc import Mapping, Sequence
from enum import StrEnum, auto

from msgspec import Struct

MAX_CANDIDATES = 5


class Reason(StrEnum):
    WORKSPACE_REQUIRED = auto()
    WORKSPACE_NOT_FOUND = auto()
    WORKSPACE_LOCKED = auto()
    CONNECTOR_NOT_INCLUDED = auto()
    WORKSPACE_ASSISTANTS_OFF = auto()
    WORKSPACE_READ_ONLY = auto()
    CLIENT_NOT_ALLOWED = auto()
    INSUFFICIENT_SCOPE = auto()
    TOOLSET_NOT_GRANTED = auto()
    PERMISSION_DENIED = auto()
    NO_SEAT = auto()
    PLAN_FEATURE = auto()
    MODULE_DISABLED = auto()
    SUBSCRIPTION_INACTIVE = auto()
    PLAN_LIMIT = auto()
    NOT_FOUND = auto()
    AMBIGUOUS_REFERENCE = auto()
    INVALID_INPUT = auto()
    TOO_LARGE = auto()
    RATE_LIMITED = auto()
    CONNECTION_PAUSED = auto()
    STALE_PREVIEW = auto()
    CHANGE_REFUSED = auto()
    UNAVAILABLE = auto()
    TOOL_FAILED = auto()


MEANINGS = {
    Reason.WORKSPACE_REQUIRED: "No workspace was named, and the connection has no default.",
    Reason.WORKSPACE_NOT_FOUND: "The workspace is not one of the person's.",
    Reason.WORKSPACE_LOCKED: "The workspace is locked.",
    Reason.CONNECTOR_NOT_INCLUDED: "The workspace does not have this connector.",
    Reason.WORKSPACE_ASSISTANTS_OFF: "An admin has switched assistants off.",
    Reason.WORKSPACE_READ_ONLY: "The workspace lets assistants view only.",
    Reason.CLIENT_NOT_ALLOWED: "The workspace does not allow this app.",
    Reason.INSUFFICIENT_SCOPE: "The connection is View only.",
    Reason.TOOLSET_NOT_GRANTED: "The connection was not given that area.",
    Reason.PERMISSION_DENIED: "The person's role does not allow it.",
    Reason.NO_SEAT: "The person has no seat to act from.",
    Reason.PLAN_FEATURE: "The workspace's plan does not include it.",
    Reason.MODULE_DISABLED: "A module that it needs is turned off.",
    Reason.SUBSCRIPTION_INACTIVE: "The subscription is not active.",
    Reason.PLAN_LIMIT: "The change would pass a limit of the plan.",
    Reason.NOT_FOUND: "There is no such record, preview or change that the caller may see.",
    Reason.AMBIGUOUS_REFERENCE: "A name has several matches, of which up to 5 are in `candidates`.",
    Reason.INVALID_INPUT: "An input is unknown, missing, malformed or out of range.",
    Reason.TOO_LARGE: "A read's answer would be too long.",
    Reason.RATE_LIMITED: "A rate limit was reached. The hint says how long to wait.",
    Reason.CONNECTION_PAUSED: "The connection is paused until its person resumes it.",
    Reason.STALE_PREVIEW: "A record, or something else that the preview relied on, has changed.",
    Reason.CHANGE_REFUSED: "The change clashes with what is there, its token is expired or used,"
    " or the undo is blocked or too late.",
    Reason.UNAVAILABLE: "The store or a service is away or busy.",
    Reason.TOOL_FAILED: "Something went wrong in the server, whose log has the reference given.",
}

ABOUT_THE_RECORDS = frozenset(
    {Reason.NOT_FOUND, Reason.AMBIGUOUS_REFERENCE, Reason.INVALID_INPUT, Reason.CHANGE_REFUSED}
)
"""How a plan refuses, as against who is asking or the state of the server."""


class Candidate(Struct, frozen=True):
    id: str
    label: str


class Refusal(Exception):
    """A call that was not carried out.

    `message` and `hint` are the engine's own words, which a model may act on. Anything that quotes
    people's text belongs in `detail` or a candidate's label, which connectors fence.
    """

    def __init__(
        self,
        reason: Reason,
        message: str,
        hint: str,
        *,
        detail: str | None = None,
        candidates: Sequence[Candidate] = (),
        fields: Mapping[str, str] | None = None,
        code: str | None = None,
    ) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.hint = hint
        self.detail = detail
        self.candidates = candidates[:MAX_CANDIDATES]
        self.fields = fields or {}
        self.code = code or reason.value
        """The reason, unless a connector has a code of its own for this case."""


def invalid(
    field: str, problem: str, hint: str = "Correct it and try again.", detail: str | None = None
) -> Refusal:
    return Refusal(
        Reason.INVALID_INPUT, f"{field}: {problem}.", hint, fields={field: problem}, detail=detail
    )


def not_found(noun: str, hint: str = "Look it up with search, then pass its id.") -> Refusal:
    return Refusal(Reason.NOT_FOUND, f"There is no such {noun}.", hint)


def refused(message: str, hint: str, detail: str | None = None) -> Refusal:
    """The request is well formed, but clashes with what is there."""
    return Refusal(Reason.CHANGE_REFUSED, message, hint, detail=detail)


def unavailable(message: str) -> Refusal:
    return Refusal(Reason.UNAVAILABLE, message, "Try again later.")


class Overloaded(Refusal):
    def __init__(self) -> None:
        super().__init__(Reason.UNAVAILABLE, "The server is too busy for this.", "Try again later.")
