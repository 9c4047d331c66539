"""What a connector declares, and the call that its tools are given."""

import re
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from countermand.application.access.callers import Caller
from countermand.application.changes.lens import Lens
from countermand.application.engine import Engine, Toll, Transaction
from countermand.application.ports import View
from countermand.application.prompts import Prompt
from countermand.application.sources.figures import Followed, Source
from countermand.application.widgets import Widget
from countermand.domain.access.authority import Authority
from countermand.domain.access.members import Member
from countermand.domain.access.needs import Module, Need
from countermand.domain.access.rates import Rate
from countermand.domain.changes.actions.rewinding import REWIND
from countermand.domain.changes.importing.importer import Importer
from countermand.domain.changes.kinds import PERSON, Kind
from countermand.domain.changes.plans import AnyAction, InputsT, Plan, Records
from countermand.domain.changes.records import Record
from countermand.domain.events import Actor
from countermand.domain.inputs import Inputs
from countermand.domain.refusals import Refusal
from countermand.domain.text import match_key

T = TypeVar("T")


class Hints(NamedTuple):
    read_only: bool
    destructive: bool
    idempotent: bool


class ToolKind(Enum):
    """What a tool does, which alone decides its annotations and whether it needs write access."""

    READ = "read", Hints(read_only=True, destructive=False, idempotent=True)
    PREVIEW = "preview", Hints(read_only=True, destructive=False, idempotent=True)
    ADDS = "adds", Hints(read_only=False, destructive=False, idempotent=False)
    REPLACES = "replaces", Hints(read_only=False, destructive=True, idempotent=True)
    CHECK_IN = "check-in", Hints(read_only=False, destructive=True, idempotent=False)
    REMOVES = "removes", Hints(read_only=False, destructive=True, idempotent=True)

    def __init__(self, _word: str, hints: Hints) -> None:
        """The word keeps two kinds with the same hints from being one member."""
        self.hints = hints


@dataclass(slots=True)
class Call:
    """Someone acting in one workspace, through one connector."""

    engine: Engine
    connector: "Connector"
    authority: Authority
    actor: Actor
    toll: Toll | None = None
    """Only assistants are rate limited."""
    origin: str = ""
    """Where the connector's pages are."""

    def url_of(self, record_id: str) -> str:
        return f"{self.origin}/records/{record_id}"

    def url_of_list(self, kind: Kind) -> str:
        return f"{self.origin}/lists/{kind.name}?workspace={self.authority.workspace.id}"

    @property
    def place(self) -> tuple[str, str]:
        """Where its workspace stands in a list of them."""
        workspace = self.authority.workspace
        return match_key(workspace.name)[:40], workspace.id

    def lens(self, view: View) -> Lens:
        return Lens(view, self.authority, self.engine.kinds)

    async def read(self, query: Callable[[Lens], T], *, is_long: bool = False) -> T:
        return await self.engine.store.read(lambda view: query(self.lens(view)), is_long=is_long)

    async def transact(self, decide: Callable[[Transaction], T], *, turn: str | None = None) -> T:
        return await self.engine.transact(self.actor, decide, turn=turn, toll=self.toll)


class Reach(NamedTuple):
    """A connection in all of its workspaces at once. Each call's access is still to be checked."""

    caller: Caller
    calls: Sequence[Call]


@dataclass(frozen=True, eq=False)
class BaseTool(Generic[InputsT]):
    name: str
    _: KW_ONLY
    title: str
    description: str
    kind: ToolKind
    inputs: type[InputsT]
    output: Any
    """The type of a successful answer, from which its schema is derived."""
    open_world: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Tool(BaseTool[InputsT]):
    """A tool that acts in one workspace."""

    run: Callable[[Call, InputsT], Awaitable[Any]]
    need: Need = Need()  # noqa: RUF009 (immutable)
    subject: Callable[[InputsT], str | None] | None = None
    """The id of what the call is about, in whose workspace it acts unless it names one."""

    @cached_property
    def full_need(self) -> Need:
        return self.need if self.kind is ToolKind.READ else self.need.for_writing()


@dataclass(frozen=True, eq=False, kw_only=True)
class ConnectionTool(BaseTool[InputsT]):
    """A tool about the connection itself, which works even where no workspace lets it in."""

    run: Callable[[Reach, InputsT], Awaitable[Any]]
    shown_to: Callable[[Caller], bool] | None = None


AnyTool = Tool[Any] | ConnectionTool[Any]


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """The conventions in which connectors differ on the wire."""

    workspace_input: str
    """The input through which a call names its workspace."""
    default_workspace: Callable[[Caller], Authority]
    """Where a call acts when nothing in it says, or why it cannot."""
    refusal: Callable[[Refusal], Any]
    refusal_type: Any
    code_for: Callable[[str], str] = str
    """The code with which its refusals give each of the engine's reasons."""
    connections_outlive_workspace: bool = False
    """Whether a connection goes on when its person leaves its default workspace."""
    reaches_client_accounts: bool = False
    """Whether a connection reaches the workspaces that its person only consults for."""
    fences_text: bool = True
    """Whether people's text is sent as {"untrusted": …}, or plain."""
    forbids_paused: bool = False
    """Whether a paused connection gets HTTP 403, in place of a refusal from each tool."""
    refers_to_log: bool = False
    """Whether `unavailable` is logged and given a reference, as a fault always is."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Connector:
    name: str
    """Prefixes its scopes and its tokens."""
    title: str
    kinds: Sequence[Kind]
    actions: Sequence[AnyAction]
    tools: Sequence[AnyTool]
    dialect: Dialect
    rates: Sequence[Rate]
    areas: Mapping[str, str] = field(default_factory=dict)
    """The title of each area that a person can grant or withhold."""
    derived: Mapping[str, Callable[[Call, Lens, Record], dict[str, Any]]] = field(
        default_factory=dict
    )
    """For a kind, what to add to each of its records as it is shown."""
    derived_types: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """For a kind, the type of each field that `derived` adds, for the contract."""
    refusal_codes: Mapping[str, str] = field(default_factory=dict)
    """The meaning of each code that it has besides the engine's."""
    sources: Sequence[Source] = ()
    follows: Callable[[Lens], Iterable[Followed]] | None = None
    """The figures that a workspace's records follow. The outside ones are read on schedule."""
    look_ups: Mapping[str, Callable[[Call, Any], Awaitable[Inputs]]] = field(default_factory=dict)
    """For an action, what completes its inputs from outside. It runs once, before the preview."""
    on_timelines: Sequence[Kind] = ()
    """The kinds, such as notes, that are shown on the timeline of each record they refer to."""
    set_up: Callable[[Records], Plan] | None = None
    """The records that a new workspace starts with."""
    sample_data: Callable[[Records], Plan] | None = None
    """What the demo adds to those."""
    importers: Sequence[Importer] = ()
    """The kinds that can be imported from a file."""
    prompts: Sequence[Prompt] = ()
    widgets: Sequence[Widget] = ()
    port_offset: int | None = None
    """Its port, counted from the server's first. Connectors with none follow those with one."""

    def __post_init__(self) -> None:
        if not re.fullmatch("[a-z][a-z0-9]*", self.name):
            raise ValueError("A connector's name is one word in lower case.")
        action_names = {action.name for action in self.actions}
        if len(self.tool_named) < len(self.tools) or len(action_names) < len(self.actions):
            raise ValueError(f"Two of {self.name}'s tools, or two of its actions, share a name.")
        for area in {need.area for need in self._needs if need.area} - self.areas.keys():
            raise ValueError(f"{self.name} uses the area {area}, which is not among its areas.")
        self._check_prompts_and_widgets()

    def _check_prompts_and_widgets(self) -> None:
        linked = [tool for widget in self.widgets for tool in widget.tools]
        called = [tool for widget in self.widgets for tool in widget.calls]
        tools = {*linked, *called, *(tool for prompt in self.prompts for tool in prompt.tools)}
        actions = {action for prompt in self.prompts for action in prompt.actions}
        for name in (tools - self.tool_named.keys()) | (actions - self.action_named.keys()):
            raise ValueError(f"A prompt or a widget names {name}, which {self.name} lacks.")
        for clash, names in {
            "Two prompts are called": [prompt.name for prompt in self.prompts],
            "Two widgets are": [widget.contract(self.name) for widget in self.widgets],
            "Two widgets draw": linked,
        }.items():
            for name in {name for name in names if names.count(name) > 1}:
                raise ValueError(f"{clash} {name}.")

    @cached_property
    def kind_named(self) -> Mapping[str, Kind]:
        return {kind.name: kind for kind in (*self.kinds, PERSON)}

    @cached_property
    def action_named(self) -> Mapping[str, AnyAction]:
        imports = (importer.action for importer in self.importers)
        return {action.name: action for action in (REWIND, *self.actions, *imports)}

    @cached_property
    def tool_named(self) -> Mapping[str, AnyTool]:
        return {tool.name: tool for tool in self.tools}

    @cached_property
    def modules(self) -> Sequence[Module]:
        """The connector as a whole, then each of its optional parts."""
        return [Module(self.name), *dict.fromkeys(n.module for n in self._needs if n.module)]

    @property
    def _needs(self) -> list[Need]:
        return [
            *(tool.need for tool in self.tools if isinstance(tool, Tool)),
            *(action.need for action in self.actions),
            *(kind.need for kind in self.kinds),
        ]

    def reaches(self, member: Member) -> bool:
        return self.dialect.reaches_client_accounts or not member.via_portal

    @property
    def scopes(self) -> tuple[str, str, str]:
        return f"{self.name}:read", f"{self.name}:write", "offline_access"
