"""Finding a name, an email address or a phone number in text, however it is written there."""

import re
from collections.abc import Collection, Iterable, Iterator

from countermand.domain.text import UNSPACED, folded

ERASED = "[erased]"
MIN_PHONE_DIGITS = 7
_MIN_UNSPACED_NAME = 3
_LETTER = rf"[^\W_{UNSPACED}]"
_WORD = re.compile(rf"[{UNSPACED}]|{_LETTER}+")
_PHONE = re.compile(r"[\d\s()+./-]+")
_ID = re.compile(":([0-9a-f]{24})")
_SURNAME = re.compile(" [A-Z][a-z]")
_GAP = r"[\W_]{0,3}"
_INITIALS = r"(?:\w\. ?){0,2}"
_BETWEEN_DIGITS = r"[\s()./-]{0,2}"
_PLAINER = str.maketrans(dict.fromkeys(range(0x2010, 0x2016), "-") | dict.fromkeys("\u00ad\u200b"))
_TITLES = {"dr", "ii", "iii", "jr", "md", "miss", "mr", "mrs", "ms", "mx", "phd", "prof", "sr"}

Span = tuple[int, int]


def is_email(term: str) -> bool:
    return re.fullmatch(r"\S+@\S+", term) is not None


def is_phone(term: str) -> bool:
    return bool(_PHONE.fullmatch(_plain(term))) and len(_digits(term)) >= MIN_PHONE_DIGITS


def is_distinctive(term: str) -> bool:
    """Whether it means a person wherever it stands. A single word, such as Will, does not."""
    found = words_of(term)
    is_unspaced = all(re.match(f"[{UNSPACED}]", word) for word in found)
    enough = _MIN_UNSPACED_NAME if is_unspaced else 2
    return is_email(term) or is_phone(term) or (len(found) >= enough and len("".join(found)) > 2)


def words_of(name: str) -> list[str]:
    return _WORD.findall(_plain(name))


def sameness(term: str) -> str:
    """Equal for two ways to write one term."""
    if is_phone(term):
        return _national(term)
    return _plain(term) if is_email(term) else " ".join(words_of(term))


def spellings(name: str) -> set[str]:
    """The name as it is, and without titles, remarks or middle names."""
    if is_email(name) or is_phone(name):
        return {name}
    pieces = (piece.split() for piece in re.sub(r"\(.*?\)", " ", name).split(","))
    parts = [kept for piece in pieces if (kept := [w for w in piece if sameness(w) not in _TITLES])]
    bare = [word for part in reversed(parts) for word in part]  # As in "Scully, Dana".
    forms = name, " ".join(bare), " ".join(bare[:1] + bare[1:][-1:])
    return {form for form in forms if words_of(form)}


def wraps(identifier: str, email: str) -> bool:
    """As "signup-ann@x.example" does. In other text that would be somebody else's address."""
    pattern = rf"[_+-]{re.escape(_plain(email))}(?!\.?{_LETTER})"
    return re.search(pattern, _plain(identifier)) is not None


def parts_of(name: str) -> set[str]:
    """What else someone is called where it is clear who is meant."""
    if is_email(name) or is_phone(name):
        return set()
    found = (word.strip(".,") for word in re.sub(r"\(.*?\)", " ", name).split())
    return {w for w in found if len(w) > 1 and words_of(w) and sameness(w) not in _TITLES}


class Sieve:
    """A quick test of stored JSON, which passes all that holds one of the terms' words or ids."""

    def __init__(self, terms: Iterable[str], ids: Iterable[str]) -> None:
        terms = list(terms)
        self._words = {word for term in terms for word in _telling_words(term)}
        ends = (_BETWEEN_DIGITS.join(_digits(t)[-MIN_PHONE_DIGITS:]) for t in terms if is_phone(t))
        self._phones = [re.compile(end) for end in set(ends)]
        self._ids: set[str] = set()
        self.add(*ids)

    def add(self, *ids: str) -> None:
        self._ids.update(id_.partition(":")[2] for id_ in ids)

    def passes(self, text: str) -> bool:
        plain = _plain(text)
        return (
            any(word in plain for word in self._words)
            or not self._ids.isdisjoint(_ID.findall(plain))
            or any(phone.search(plain) for phone in self._phones)
        )


class Mentions:
    """Of some terms, except inside the longer ones that are spared, which are other people's."""

    def __init__(self, terms: Iterable[str], spared: Collection[str] = ()) -> None:
        terms = sorted((term for term in terms if words_of(term)), key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_pattern, terms)) or "(?!)")
        # Unless it was given so, a word in lower case is a word and not a name.
        self._words = {
            _plain(term) for term in terms if not (is_distinctive(term) or term.islower())
        }
        self._spared = [(words_of(term), term) for term in spared if not is_phone(term)]

    def are_in(self, text: str) -> bool:
        return any(self._spans(text))

    def erased_from(self, text: str) -> str:
        for start, end in reversed(list(self._spans(text))):
            text = text[:start] + ERASED + text[end:]
        return text

    def _spans(self, text: str) -> Iterator[Span]:
        plain = _plain(text)
        if not self._pattern.search(plain):
            return
        if text.isascii():
            offsets = list(range(len(text) + 1))
        else:
            each = [_plain(character) for character in text]
            plain = "".join(each)
            offsets = [*(at for at, became in enumerate(each) for _ in became), len(text)]
        spared = list(self._spared_in(plain))
        for found in self._pattern.finditer(plain):
            start, end = found.span()
            span = offsets[start], max(offsets[end], offsets[end - 1] + 1)
            written = text[slice(*span)]
            is_word = found[0] in self._words and written.islower() and written != text
            # "Bill Scully, Dana Smith" is two other people.
            is_list = "," in written and _SURNAME.match(text, span[1])
            if not (is_word or is_list or any(_is_inside(found.span(), one) for one in spared)):
                yield span

    def _spared_in(self, plain: str) -> Iterator[Span]:
        yield from (found.span() for found in re.finditer(re.escape(ERASED), plain))
        for words, term in self._spared:
            if all(word in plain for word in words):
                yield from (found.span() for found in re.finditer(_pattern(term), plain))


def _pattern(term: str) -> str:
    plain = _plain(term)
    if is_phone(term):
        whole, national = (_BETWEEN_DIGITS.join(d) for d in (_digits(term), _national(term)))
        country = r"(?:(?:\+|00)\d{1,3} ?)?" if re.match("0[1-9]", _digits(term)) else ""
        return rf"(?<!{_LETTER})(?:(?:\+|00)?\(?{whole}|{country}\(?0?\)?{national})(?!{_LETTER})"
    words = words_of(term)
    forms, before = [_GAP.join(words)], f"(?<!{_LETTER})"
    if is_email(term):
        forms = [re.escape(plain).replace("@", "(?:@|%40)")]
        before += f"(?<!{_LETTER}[._+-])"
    elif len(words) > 1:
        forms.append(f"{words[0]} {_INITIALS}{words[-1]}")
        forms.append(rf"{words[-1]},\s*{_GAP.join(words[:-1])}")
    # As a heading or a label cuts it short.
    cuts = range(len(words[0]) + 2, len(plain))
    cut_short = [rf"{re.escape(plain[:length])}(?=\.\.\.)" for length in cuts]
    after = f"(?!{_LETTER})"
    if re.match(f"[{UNSPACED}]", plain):
        before = after = ""
    return f"{before}(?:{'|'.join([*forms, *cut_short])}){after}"


def _telling_words(term: str) -> list[str]:
    """A name's first word is there even when it is cut short, and its last finds its relatives."""
    words = [] if is_phone(term) else words_of(term)
    return words[:1] if is_email(term) else words[:1] + words[-1:]


def _is_inside(span: Span, other: Span) -> bool:
    return span != other and other[0] <= span[0] and span[1] <= other[1]


def _plain(text: str) -> str:
    return text.lower() if text.isascii() else folded(text).translate(_PLAINER)


def _national(phone: str) -> str:
    """Without its country code or its leading zero. Most have ten digits, and many nine."""
    digits = _digits(phone).removeprefix("00")
    has_nine = phone.startswith(("+", "00")) and len(digits) == 11 and digits[0] not in "17"
    return digits[-9:] if has_nine else digits[-10:].removeprefix("0")


def _digits(term: str) -> str:
    return re.sub(r"\D", "", _plain(term))
