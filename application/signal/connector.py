"""Signal, the CRM connector."""

from countermand.application.connector import Connector
from countermand.application.signal.change_tools import CHANGE_TOOLS
from countermand.application.signal.conventions import DIALECT
from countermand.application.signal.limits import RATES
from countermand.application.signal.list_tools import LIST_TOOLS
from countermand.application.signal.read_tools import READ_TOOLS
from countermand.domain.signal.actions import ACTIONS, first_pipeline
from countermand.domain.signal.kinds import ACCOUNT, AREAS, CONTACT, DEAL
from countermand.domain.signal.sample import sample_data
from countermand.domain.signal.stages import PIPELINE, STAGE

SIGNAL = Connector(
    name="signal",
    title="Signal",
    kinds=[ACCOUNT, CONTACT, DEAL, PIPELINE, STAGE],
    actions=ACTIONS,
    tools=[*READ_TOOLS, *LIST_TOOLS, *CHANGE_TOOLS],
    areas=AREAS,
    dialect=DIALECT,
    rates=RATES,
    set_up=first_pipeline,
    sample_data=sample_data,
    port_offset=0,
)
