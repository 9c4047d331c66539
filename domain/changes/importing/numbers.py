"""Numbers as people write them: grouped, with a decimal point or comma, and perhaps a currency."""

import re
import unicodedata
from decimal import Decimal

from countermand.domain.changes.importing.currencies import currencies_meant

_NOT_A_NUMBER = "is not a number, such as 1234.50, 1,234.50 or 1.234,50"
_LONGEST = 60
_AROUND_DIGITS = re.compile(r"([^\d.,]*(?:(?<=[a-z])\.)?)([\d.,](?:.*\d)?)(\D*)", re.IGNORECASE)
_SIGNS = re.compile(r"[-+()\s]")
# A currency with these symbols is never written with a comma before three decimal places.
_GROUPED_BY_COMMAS = re.compile(r"[$£¥] ?[1-9]\d{0,2},\d{3}")


def _pattern(mark: str, groupers: str) -> re.Pattern[str]:
    # India groups by twos before the last three.
    grouped = rf"[1-9]\d{{0,2}}(?P<g>[{groupers}])(?:(?:\d{{3}}(?P=g))*|(?:\d\d(?P=g))+)\d{{3}}"
    return re.compile(
        rf"(?P<whole>{grouped}|\d*)(?:[{mark}](?P<fraction>\d+))?(?P<power>[eE][-+]?\d\d?)?"
    )


_PATTERNS = {"point": _pattern(".", ", '"), "comma": _pattern(",", ". '")}


def number_readings(cell: str) -> dict[str, Decimal]:
    """What the cell means with each decimal mark that fits it."""
    if _is_plain(cell):
        return dict.fromkeys(_PATTERNS, Decimal(cell))
    is_negative, digits, _ = _split(cell)
    readings = {}
    for mark, pattern in _PATTERNS.items():
        if found := pattern.fullmatch(digits):
            whole = found["whole"].replace(found["g"] or " ", "") or "0"
            fraction = f".{found['fraction']}" if found["fraction"] else ""
            readings[mark] = Decimal(f"{'-' * is_negative}{whole}{fraction}{found['power'] or ''}")
    if not readings:
        raise ValueError(_NOT_A_NUMBER)
    if _GROUPED_BY_COMMAS.fullmatch(cell):
        del readings["comma"]
    return readings


def currency_signs(cell: str) -> list[str]:
    """The codes and symbols beside the number."""
    return [] if _is_plain(cell) else _split(cell)[2]


def _is_plain(cell: str) -> bool:
    return cell.isdecimal() and len(cell) <= _LONGEST


def _split(cell: str) -> tuple[bool, str, list[str]]:
    text = unicodedata.normalize("NFKC", cell).replace("\u2212", "-").replace("\u2019", "'")
    found = _AROUND_DIGITS.fullmatch(text) if len(text) <= _LONGEST else None
    if found is None:
        raise ValueError(_NOT_A_NUMBER)
    before, digits, after = found.groups()
    signs = [sign for sign in _SIGNS.split(f"{before} {after}") if sign]
    if not all(map(currencies_meant, signs)):
        raise ValueError(f"{_NOT_A_NUMBER}, with at most a currency beside it")
    is_bracketed = before.count("(") > before.count(")")  # As in (5), but not 5 (EUR).
    return is_bracketed or "-" in before + after, digits, signs
