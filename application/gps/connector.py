"""GPS, the planning connector."""

from countermand.application.gps.conventions import DIALECT, RATES
from countermand.application.gps.lists import LIST_TOOLS
from countermand.application.gps.meeting_brief import BRIEF
from countermand.application.gps.objectives import (
    STANDING_TYPES,
    followed_figures,
    lateness,
    standing,
)
from countermand.application.gps.org_chart import CHART
from countermand.application.gps.organizations import ORGANIZATION_TOOLS
from countermand.application.gps.previewed_tools import PREVIEWED_TOOLS
from countermand.application.gps.prompts import PROMPTS
from countermand.application.gps.read_tools import READ_TOOLS
from countermand.application.gps.rewind_tools import REWIND_TOOLS
from countermand.application.gps.scorecard import SCORECARD
from countermand.application.gps.timesheet import TIMESHEET
from countermand.application.gps.trend import TREND
from countermand.application.gps.widgets import WIDGETS
from countermand.application.gps.write_tools import WRITE_TOOLS
from countermand.application.kit import Connector
from countermand.domain.gps.actions import ACTIONS
from countermand.domain.gps.kinds import ACTION, KINDS, OBJECTIVE
from countermand.domain.gps.sample import sample_data

GPS = Connector(
    name="gps",
    title="GPS",
    kinds=KINDS,
    actions=ACTIONS,
    tools=[
        *ORGANIZATION_TOOLS,
        SCORECARD,
        TREND,
        CHART,
        BRIEF,
        TIMESHEET,
        *READ_TOOLS,
        *LIST_TOOLS,
        *WRITE_TOOLS,
        *PREVIEWED_TOOLS,
        *REWIND_TOOLS,
    ],
    prompts=PROMPTS,
    widgets=WIDGETS,
    dialect=DIALECT,
    rates=RATES,
    derived={OBJECTIVE.name: standing, ACTION.name: lateness},
    follows=followed_figures,
    derived_types={OBJECTIVE.name: STANDING_TYPES, ACTION.name: {"overdue": bool}},
    sample_data=sample_data,
    port_offset=1,
)
