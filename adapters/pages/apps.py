"""Connected apps: a person's own connections, on every connector."""

from collections.abc import Sequence
from typing import Any

from countermand.adapters.pages.consent import consent_in
from countermand.adapters.pages.rewinding import trails_of
from countermand.adapters.pages.visit import Visit
from countermand.adapters.web.replies import AnyResponse
from countermand.application.access.connections import manage, standing_connections
from countermand.application.ports import View
from countermand.domain.access import connections
from countermand.domain.access.connections import Connection
from countermand.domain.events import Event
from countermand.domain.refusals import Refusal, invalid

_DONE = {
    "narrow": "Saved. It holds from the app's next call.",
    "resume": "Resumed. The app works again, with no need to reconnect.",
    "disconnect": "Disconnected. The app's tokens no longer work.",
    "joined": "You have joined the workspace.",
    "stepped-down": "Saved. You are no longer an admin of that workspace.",
}


async def apps_page(visit: Visit, refusal: Refusal | None = None) -> AnyResponse:
    user, connectors = visit.user, visit.services.system.connectors

    def query(view: View) -> dict[str, Any]:
        standing = standing_connections(view, [user.id], visit.engine.clock())
        return {
            "standing": [found for found in standing if found.connection.connector in connectors],
            "workspaces": {
                workspace.id: workspace for workspace, _ in view.access.memberships(user.id)
            },
        }

    listing = await visit.engine.store.read(query)
    paused = (found.connection for found in listing["standing"] if found.connection.paused_because)
    return visit.page(
        "apps",
        refusal=refusal,
        done=_DONE.get(visit.query.get("done") or ""),
        connectors=connectors,
        listing=listing,
        trails={connection.id: await trails_of(visit, connection) for connection in paused},
    )


async def change_app(visit: Visit) -> AnyResponse:
    action = visit.form.require("action")

    def decide_on(connection: Connection) -> Sequence[Event]:
        match action:
            case "narrow":
                areas = visit.services.system.connectors[connection.connector].areas
                return connections.narrow(connection, consent_in(visit.form, areas))
            case "resume":
                return connections.resume(connection)
            case "disconnect":
                return connections.end(connection, "Its person disconnected it.")
        raise invalid("action", "is not something that this page does")

    try:
        await manage(visit.engine, visit.actor(), visit.form.require("connection"), decide_on)
    except Refusal as refusal:
        return await apps_page(visit, refusal)
    return visit.redirect("/settings/apps", done=action)
