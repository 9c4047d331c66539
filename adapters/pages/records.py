"""A record's page, which an answer's `url` opens. It shows what `fetch` would show the person."""

from functools import partial

from countermand.adapters.pages.visit import Visit
from countermand.adapters.web.replies import AnyResponse
from countermand.application.access.workspaces import workspace_of
from countermand.application.changes.finding import open_item
from countermand.application.connector import Call
from countermand.domain.access.authority import Authority
from countermand.domain.access.needs import Module
from countermand.domain.changes.records import is_id, kind_of
from countermand.domain.refusals import Refusal, not_found
from countermand.domain.text import unfenced


async def record_page(visit: Visit) -> AnyResponse:
    user, connector, record_id = (
        visit.user,
        visit.site.connector,
        visit.request.path_params["record"],
    )
    kind = connector.kind_named.get(kind_of(record_id))
    if kind is None or not is_id(record_id):
        raise _missing()
    home = await visit.engine.store.read(partial(workspace_of, record_id))
    for workspace, member in await visit.engine.store.read(lambda v: v.access.memberships(user.id)):
        if (
            workspace.id == home
            and connector.reaches(member)
            and workspace.has(Module(connector.name))
        ):
            call = Call(visit.engine, connector, Authority(workspace, member), visit.actor(home))
            break
    else:
        raise _missing()
    call.authority.check(kind.need)
    if not await call.read(lambda lens: lens.visible([record_id])):
        raise _missing()
    fields = unfenced(await call.read(lambda lens: open_item(call, lens, record_id, detailed=True)))
    name = fields.pop(kind.field("name").public_name)
    return visit.page("record", kind=kind, name=name, workspace=workspace, fields=fields)


def _missing() -> Refusal:
    return not_found("record", "It may have been removed, or you may not be allowed to see it.")
