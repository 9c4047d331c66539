"""JSON from outside, whether it is a request's body or a string inside one."""

from decimal import Decimal
from typing import Any

import msgspec

MAX_DEPTH = 32

# Decimals, so that money never passes through a float. It refuses NaN and lone surrogates.
decode = msgspec.json.Decoder(float_hook=Decimal).decode


def is_too_deep(value: object) -> bool:
    level: list[Any] = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        if not level:
            break
        inner = (outer.values() if isinstance(outer, dict) else outer for outer in level)
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
    return bool(level)
