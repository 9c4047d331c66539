"""Signal's own widgets. The change card and the record come with the standard tools."""

from importlib.resources import files

from countermand.application.kit import CARD_FILES, Widget

_VIEWS = files(__package__) / "views"

WIDGETS = [
    Widget(
        "pipeline",
        title="Pipeline board",
        description="A column for each stage, with its largest deals, which can be moved.",
        tools=["get_pipeline_board"],
        reads=[
            "pipeline.name",
            "stages.id",
            "stages.name",
            "stages.status",
            "stages.count",
            "stages.total_amount",
            "stages.other_currency_totals",
            "currency",
            "url",
        ],
        extras=["deals", "may_change"],
        calls=["get_pipeline_board", "preview_change", "apply_change", "undo_change", "fetch"],
        files=[*CARD_FILES, _VIEWS / "pipeline.js", _VIEWS / "pipeline.css"],
    ),
    Widget(
        "sales",
        title="Sales chart",
        description="The value or the number of deals, by period, stage, owner or any other field.",
        tools=["get_pipeline_totals"],
        reads=[
            "groups.group",
            "groups.count",
            "groups.total_amount",
            "groups.other_currency_totals",
            "groups_not_shown",
            "total_matching",
            "total_amount",
            "other_currency_totals",
            "currency",
            "url",
        ],
        calls=["get_pipeline_totals"],
        files=[_VIEWS / "sales.js", _VIEWS / "sales.css"],
    ),
]
