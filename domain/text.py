"""Text that people wrote: how it is fenced, compared and split into words."""

import re
import unicodedata
from typing import Any, TypedDict


class Untrusted(TypedDict):
    untrusted: str


_ACCENTS = re.compile("[\u0300-\u036f]")
# Unicode does not count a stroke as an accent, but whoever lacks the key leaves it out too.
_PLAINER = str.maketrans(dict(zip("łøđħ\u0131", "lodhi", strict=True)) | {"æ": "ae", "œ": "oe"})
# Chinese and Japanese put no spaces between words, so each of their characters stands alone.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{UNSPACED}]|[^\\W_{UNSPACED}]+")
MAX_WORD_LENGTH = 40


def fence(text: str) -> Untrusted:
    return {"untrusted": text}


def unfenced(answer: Any) -> Any:
    """Plain JSON values, with each fence replaced by its text."""
    if isinstance(answer, list | tuple):
        return [unfenced(item) for item in answer]
    if not isinstance(answer, dict):
        return answer
    if "untrusted" in answer:
        return answer["untrusted"]
    return {name: unfenced(value) for name, value in answer.items()}


def match_key(text: str) -> str:
    """The form in which two names are the same name: letter case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def folded(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAINER)


def words(text: str) -> set[str]:
    """The words that a search can find the text by, without case or accents."""
    return {word[:MAX_WORD_LENGTH] for word in _WORD.findall(folded(text))}


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def as_cell(text: str) -> str:
    """The text in a form that a spreadsheet shows and does not run as a formula.

    Text that already looks so protected gets another apostrophe, so that an import can tell.
    """
    is_formula = re.match(r"'*\s*[-=+@]|[\t\r]", text)
    return f"'{text}" if is_formula and not re.fullmatch(r"-\d+(\.\d+)?", text) else text
