"""Bad and odd values for any input, and a way to send them as they are."""

import json
from contextlib import contextmanager

from countermand import kit

HOLE = "<hole>"

# These are JSON as it is sent, since no encoder would write some of them.
UNREADABLE = ["NaN", "-Infinity", "9" * 5000, "1e" + "9" * 30, r'"\ud800"', r'"a\udc00"', "{"]
TOO_DEEP = "[" * 33 + "]" * 33
BAD_ANYWHERE = [r'"a\u0000b"', "1e999999", "-1e999999", "1e-999999", "9" * 4000, "[[]]"]
BAD_FOR_TYPE = {
    "string": ["7", "true", "{}", '" "', json.dumps("x" * 10_001)],
    "integer": ["true", "{}", "1.5", '"NaN"', '"1e999999"', json.dumps("9" * 5000)],
    "number": ["true", "{}", '"NaN"', '"sNaN"', '"Infinity"', '"1e999999"', '"1,5"', "0.00001"],
    "boolean": ["7", "{}", '"perhaps"'],
    "array": ["7", "true", "{}", '"{}"', json.dumps("[" * 5000)],
    "object": ["7", "true", '"[]"', r'{"a\u0000": "b"}', json.dumps(r'{"\ud800": "b"}')],
}

ODD_TEXT = ["me", "Won", "USD", "deal:", "change:", "%_", "' --", "=1", "ﷺ" * 60, "\U0010ffff", "-"]
ODD_TEXT += ["\u200b", "\u0301", "İ", "a@b.c", "0001-01-01", "2027-02-30", "a\nb", "null", "[]"]
ODD_NUMBERS = [0, -0.0, 1, -1, 100, 0.0001, 999_999_999_999.9999, 10**12, 2**63, "1e3", "0e999999"]


def bad_values(schema):
    values = [*BAD_ANYWHERE, *BAD_FOR_TYPE[schema["type"]]]
    if schema["type"] in ("array", "object"):
        wrapper = "[%s]" if schema["type"] == "array" else '{"name": %s}'
        values += [wrapper % value for value in BAD_ANYWHERE]
        hidden = [*UNREADABLE, TOO_DEEP, *BAD_ANYWHERE]
        values += [json.dumps(wrapper % value) for value in hidden]
    return values


def send(assistant, target, arguments, raw="null"):
    """Calls a tool or previews an action, with `raw` where the arguments have a hole."""
    params = {"name": target.name, "arguments": arguments}
    if isinstance(target, kit.Action):
        params = {
            "name": "preview_change",
            "arguments": {"action": target.name, "fields": arguments},
        }
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    return assistant.post(content=body.replace(json.dumps(HOLE), raw))


def answer_of(response):
    assert response.status_code == 200, response.text
    return response.json()["result"]["structuredContent"]


@contextmanager
def nothing_written(world):
    length = world.log_length()
    yield
    assert world.log_length() == length
