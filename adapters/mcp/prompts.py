"""Prompts on the wire."""

from collections.abc import Mapping, Sequence
from typing import Any

from countermand.adapters.mcp.wire import INVALID_PARAMS, ProtocolError
from countermand.application.prompts import Prompt
from countermand.domain.refusals import Refusal


def describe_prompt(prompt: Prompt) -> dict[str, Any]:
    return {
        "name": prompt.name,
        "title": prompt.title,
        "description": prompt.description,
        "arguments": [
            {"name": name, "required": field.is_required()}
            | ({"description": field.description} if field.description else {})
            for name, field in prompt.inputs.model_fields.items()
        ],
    }


def get_prompt(shown: Sequence[Prompt], params: Mapping[str, Any]) -> dict[str, Any]:
    prompt = next((prompt for prompt in shown if prompt.name == params.get("name")), None)
    if prompt is None:
        raise ProtocolError(INVALID_PARAMS, "There is no prompt of that name.", status=200)
    arguments = params.get("arguments")
    try:
        text = prompt.message({} if arguments is None else arguments)
    except Refusal as refusal:
        raise ProtocolError(INVALID_PARAMS, refusal.message, status=200) from None
    return {
        "description": prompt.description,
        "messages": [{"role": "user", "content": {"type": "text", "text": text}}],
    }
