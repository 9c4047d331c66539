"""Signal, the CRM connector."""

from typing import Any, TypedDict

from countermand.application.kit import Call, Condition, Lens, standard_connector
from countermand.application.signal.analytics import WEBSITE_REPORT
from countermand.application.signal.board import PIPELINE_BOARD
from countermand.application.signal.deals import LIST_DEALS, PIPELINE_TOTALS
from countermand.application.signal.prompts import PROMPTS
from countermand.application.signal.spark import look_up_companies
from countermand.application.signal.widgets import WIDGETS
from countermand.application.signal.won_deals import WON_DEALS
from countermand.domain.kit import CUSTOM_FIELD, Record, Untrusted, fence, imports
from countermand.domain.signal.actions import ACTIONS
from countermand.domain.signal.call_offs import CALL_OFF
from countermand.domain.signal.importers import IMPORTERS
from countermand.domain.signal.kinds import ACTIVITY, ARCHIVABLE, AREAS, COMPANY, NOTE, TASK
from countermand.domain.signal.pipelines import first_pipeline
from countermand.domain.signal.reports import REPORT
from countermand.domain.signal.sample import sample_data
from countermand.domain.signal.spark import PROSPECT_SPARK
from countermand.domain.signal.stages import PIPELINE, STAGE, Status, in_order


class _ShownStage(TypedDict):
    id: str
    name: Untrusted
    status: Status


def _with_stages(call: Call, lens: Lens, pipeline: Record) -> dict[str, Any]:
    stages = lens.every(lens.select(STAGE, Condition("pipeline", "any_of", [pipeline.id])))
    return {
        "stages": [
            {"id": stage.id, "name": fence(stage.name), "status": stage.values["status"]}
            for stage in in_order(stages)
        ]
    }


SIGNAL = standard_connector(
    "signal",
    "Signal",
    kinds=[*ARCHIVABLE, PIPELINE, STAGE, CUSTOM_FIELD, COMPANY, REPORT, CALL_OFF],
    actions=[*ACTIONS, imports(IMPORTERS)],
    more_tools=[LIST_DEALS, PIPELINE_TOTALS, PIPELINE_BOARD, WEBSITE_REPORT],
    more_widgets=WIDGETS,
    prompts=PROMPTS,
    shortcuts=("owner", "account"),
    on_timelines=[NOTE, ACTIVITY, TASK],
    derived={PIPELINE.name: _with_stages},
    derived_types={PIPELINE.name: {"stages": list[_ShownStage]}},
    refusal_codes={
        "already_invoiced": "The call-off already has an invoice number.",
        "ga4_not_connected": "Google Analytics is not connected.",
        "ga4_reconnect_needed": "Google no longer accepts the workspace's key.",
        "ga4_quota": "The Google Analytics property's quota is spent.",
    },
    sources=[WON_DEALS],
    look_ups={PROSPECT_SPARK.name: look_up_companies},
    areas=AREAS,
    set_up=first_pipeline,
    sample_data=sample_data,
    importers=IMPORTERS,
    port_offset=0,
)
