"""A sales team's routines."""

from pydantic import Field

from countermand.application.kit import FENCE_NOTE, Prompt
from countermand.domain.kit import Inputs, Line, Prose


class Review(Inputs):
    pipeline: Line | None = Field(None, description="Its name. Default: the first.")
    owner: Line | None = Field(None, description="Only this person's deals, or `me`.")


class CallNotes(Inputs):
    about: Line = Field(description="The contact, account or deal that the call was about.")
    notes: Prose = Field(description="What was said and agreed, in any form.")


class Customer(Inputs):
    account: Line = Field(description="The company that you are meeting.")


PROMPTS = [
    Prompt(
        "pipeline_review",
        title="Review the pipeline",
        description="What is open, what is slipping, and which deals need attention.",
        inputs=Review,
        tools=["get_pipeline_board", "list_deals", "get_timeline"],
        text=f"""
        Review the pipeline with me, keeping to any pipeline or owner that I give.

        1. Call `get_pipeline_board` for the count and the value of each stage.
        2. Call `list_deals` with status open, sorted by close_date in ascending order. Pick out
           the deals whose close date has passed, and those that close in the next 30 days.
        3. For the five largest of those, call `get_timeline` to see when anything last happened.

        Then give me the open total, and at most five deals that need attention, each with the
        reason and a next step. Quote totals as the tools give them, and never add up different
        currencies. Change nothing. {FENCE_NOTE}
        """,
    ),
    Prompt(
        "log_call",
        title="Log a call",
        description="Turns rough notes into a logged call, its follow-up tasks and deal updates.",
        inputs=CallNotes,
        tools=["search", "preview_change", "apply_change"],
        actions=["create_activity", "create_task", "update_deal"],
        text=f"""
        Log a call from my notes.

        1. Find what it was about with `search`. If several records fit, ask me which.
        2. Call `preview_change` with `create_activity`: type call, a short name, the notes tidied
           as its text, and the account, contact and deal that apply.
        3. Preview a `create_task` for each thing that I promised, with a due_date if I gave one.
        4. If the notes change a deal's amount, stage or close date, preview one `update_deal`.

        Show me the cards, and call `apply_change` only for those that I agree to and have not
        applied myself. Add nothing that the notes do not say. {FENCE_NOTE}
        """,
    ),
    Prompt(
        "prepare_for_meeting",
        title="Prepare for a customer meeting",
        description="A one-page brief on an account: its people, deals and recent history.",
        inputs=Customer,
        tools=["search", "fetch", "list_records", "list_deals", "get_timeline"],
        text=f"""
        Brief me for a meeting with this account.

        1. Find it with `search`, and open it with `fetch` in detail. If several fit, ask me which.
        2. Call `list_deals` for its deals, and `list_records` for its contacts and open tasks.
        3. Call `get_timeline` for the account and for each open deal.

        Keep it to a page: who they are, whom we know, where each open deal stands, what we last
        said, what we still owe them, and three questions to ask. Say what you could not find or
        were not allowed to read. Change nothing. {FENCE_NOTE}
        """,
    ),
]
