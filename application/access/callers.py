"""From a bearer token to its caller, as of this very call."""

from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from countermand.application.access.metering import Meter
from countermand.application.engine import Engine
from countermand.application.ports import View
from countermand.domain.access.authority import Authority, refusal_for
from countermand.domain.access.connections import Connection, Consent
from countermand.domain.access.needs import PLANS, Need, PlanName
from countermand.domain.access.tokens import access_token_stream, evolve_access
from countermand.domain.events import Actor, fold
from countermand.domain.refusals import Reason, Refusal

MAX_CALLERS_KEPT = 10_000


class Caller(Struct, frozen=True):
    connection: Connection
    """With its consent narrowed to the token's scopes."""
    authorities: Mapping[str, Authority]
    """The person's standing in each of their workspaces."""
    expires_at: datetime
    meters: dict[str | None, Meter] = {}
    """Kept here because they hold for exactly as long as the rest does."""

    @property
    def usual_authority(self) -> Authority | None:
        """Whose plan a call is charged under when it gets as far as no workspace."""
        default = self.authorities.get(self.connection.workspace or "")
        return default or next(iter(self.authorities.values()), None)

    @property
    def largest_plan(self) -> PlanName:
        plans = (authority.workspace.plan for authority in self.authorities.values())
        return max(plans, key=PLANS.index, default=PLANS[0])

    def authority_in(self, workspace: str) -> Authority:
        if workspace not in self.authorities:
            raise Refusal(
                Reason.WORKSPACE_NOT_FOUND,
                "The person belongs to no workspace with that id.",
                "List the workspaces, then pass one's id.",
            )
        return self.authorities[workspace]

    def check_scope(self, need: Need) -> None:
        """Said before anything else, since no other input or workspace would help."""
        if need.writes and not self.connection.consent.may_write:
            raise refusal_for(Reason.INSUFFICIENT_SCOPE)

    def actor_in(self, authority: Authority) -> Actor:
        return self.connection.actor(authority.workspace.id)


class Callers:
    """Remembers callers for only as long as nothing about anyone's access has changed."""

    def __init__(self, engine: Engine, connector: str) -> None:
        self._engine = engine
        self._connector = connector
        self._known: dict[str, tuple[object, Caller]] = {}

    async def holding(self, token: str) -> Caller | None:
        stream = access_token_stream(token)
        caller = await self._engine.store.read(lambda view: self._recall(stream, view))
        return caller if caller and self._engine.clock() < caller.expires_at else None

    def _recall(self, stream: str, view: View) -> Caller | None:
        revision = view.access.revision
        known = self._known.get(stream)
        if known and known[0] == revision:
            return known[1]
        caller = self._look_up(stream, view)
        if len(self._known) >= MAX_CALLERS_KEPT:
            self._known.clear()
        if caller:
            self._known[stream] = revision, caller
        return caller

    def _look_up(self, stream: str, view: View) -> Caller | None:
        token = fold(evolve_access, view.log.history(stream))
        if token is None:
            return None
        connection = view.access.connection(token.connection)
        if connection is None or connection.ended or connection.connector != self._connector:
            return None
        consent = connection.consent.narrowed_to(Consent(token.may_write))
        connection = replace(connection, consent=consent)
        authorities = {
            workspace.id: Authority(workspace, member, connection)
            for workspace, member in view.access.memberships(connection.user)
            if connection.reaches(member)
        }
        return Caller(connection, authorities, token.expires_at)
