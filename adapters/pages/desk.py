"""A person at work in one workspace: their call, and the navigation around its pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any
from urllib.parse import urlencode

from msgspec.structs import replace

from countermand.adapters.pages import showing
from countermand.adapters.pages.visit import Visit
from countermand.adapters.web.replies import AnyResponse
from countermand.application.access.workspaces import workspace_of
from countermand.application.changes.forms.actions import create_action
from countermand.application.changes.history import PastChange, past_change
from countermand.application.changes.lens import Lens
from countermand.application.connector import Call, Connector
from countermand.domain.access.authority import Authority
from countermand.domain.access.needs import Module, Need
from countermand.domain.access.workspaces import Workspace
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.records import Record, is_id, kind_of
from countermand.domain.refusals import Reason, Refusal, not_found


@dataclass(frozen=True)
class Desk:
    visit: Visit
    call: Call
    workspaces: Sequence[Workspace]
    """All of theirs that this connector reaches."""

    @property
    def workspace(self) -> Workspace:
        return self.call.authority.workspace

    @property
    def kinds(self) -> list[Kind]:
        kinds = self.call.connector.kind_named.values()
        return [kind for kind in kinds if self.call.authority.allows(kind.need)]

    @property
    def may_import(self) -> bool:
        importing = Need(admin=True).for_writing()
        return bool(self.call.connector.importers) and self.call.authority.allows(importing)

    def list_url(self, kind: Kind, **query: str | None) -> str:
        given = {name: value for name, value in query.items() if value}
        return f"/lists/{kind.name}?{urlencode({'workspace': self.workspace.id} | given)}"

    def new_url(self, kind: Kind) -> str | None:
        """If they can make one."""
        query = urlencode({"workspace": self.workspace.id})
        return f"/lists/{kind.name}/new?{query}" if create_action(self.call, kind) else None

    def settings_url(self, path: str, **query: object) -> str:
        """Those pages serve every connector, so the address names this one."""
        place = {"workspace": self.workspace.id, "connector": self.call.connector.name}
        given = {n: v.isoformat() if isinstance(v, datetime) else v for n, v in query.items() if v}
        return f"{path}?{urlencode(place | given)}"

    async def change(self, change_id: str, *, detailed: bool) -> PastChange:
        try:
            return await self.call.read(
                lambda lens: past_change(self.call, lens.view, change_id, detailed=detailed)
            )
        except Refusal as why:
            raise missing_change() if why.reason is Reason.NOT_FOUND else why from None

    def page(self, template: str, kind: Kind, **context: Any) -> AnyResponse:
        return self.visit.page(template, desk=self, kind=kind, showing=showing, **context)


async def desk_in(visit: Visit, workspace: str | None) -> Desk:
    """With no workspace named, the first that is open to them."""
    desks = desks_of(visit, visit.site.connector)
    for desk in sorted(desks, key=lambda desk: not desk.kinds):
        if workspace in (None, desk.workspace.id):
            return desk
    raise not_found("workspace", f"Ask an admin of one that has {visit.site.connector.title}.")


async def desk_of_record(visit: Visit) -> tuple[Desk, Kind, str]:
    """For the record that the path names, which may yet turn out to be hidden."""
    desks = desks_of(visit, visit.site.connector)
    record_id = visit.request.path_params["record"]
    kind = visit.site.connector.kind_named.get(kind_of(record_id))
    if kind and is_id(record_id):
        home = await visit.engine.store.read(partial(workspace_of, record_id))
        for desk in desks:
            if desk.workspace.id == home:
                desk.call.authority.check(kind.need)
                return desk, kind, record_id
    raise _missing()


def visible_record(lens: Lens, record_id: str) -> Record:
    if record := lens.visible([record_id]).get(record_id):
        return record
    raise _missing()


def desks_of(visit: Visit, connector: Connector) -> list[Desk]:
    authorities = [
        Authority(workspace, member)
        for workspace, member in visit.memberships
        if connector.reaches(member) and workspace.has(Module(connector.name))
    ]
    workspaces = [authority.workspace for authority in authorities]

    def call(authority: Authority) -> Call:
        actor = replace(visit.actor(authority.workspace.id), connector=connector.name)
        return Call(visit.engine, connector, authority, actor)

    return [Desk(visit, call(authority), workspaces) for authority in authorities]


def every_desk(visit: Visit) -> list[Desk]:
    """Settings serve every connector, the site's own first."""
    own = visit.site.connector
    connectors = sorted(visit.services.system.connectors.values(), key=lambda c: c is not own)
    return [desk for connector in connectors for desk in desks_of(visit, connector)]


def named_desk(visit: Visit, desks: Sequence[Desk]) -> Desk:
    workspace, connector = visit.query.get("workspace"), visit.query.get("connector")
    for desk in desks:
        if workspace in (None, desk.workspace.id) and connector in (None, desk.call.connector.name):
            return desk
    raise not_found("workspace", "Choose one of yours.")


def missing_change() -> Refusal:
    """The engine's own hint names a tool, which is no help on a page."""
    return not_found("change", "Those that you may see are under Settings, in AI activity.")


def _missing() -> Refusal:
    return not_found("record", "It may have been removed, or you may not be allowed to see it.")
