"""Prompts: routines that a person starts from their assistant's menu."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from inspect import cleandoc

from countermand.domain.inputs import Inputs


@dataclass(frozen=True, eq=False)
class Prompt:
    name: str
    _: KW_ONLY
    title: str
    description: str
    text: str
    tools: Sequence[str]
    """Those that the text names. Only a connection that can use them all is shown the prompt."""
    actions: Sequence[str] = ()
    """The change actions that the text names, likewise."""
    inputs: type[Inputs] = Inputs
    """Its arguments, each of which arrives as a string."""

    def message(self, arguments: object) -> str:
        """The arguments follow the text as JSON, so that none of them can pass for a step."""
        given = self.inputs.parse(arguments).model_dump_json(exclude_none=True)
        text = cleandoc(self.text)
        return text if given == "{}" else f"{text}\n\nWhat I have given, as data: {given}"
