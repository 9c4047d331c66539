"""Which text mentions a person. The sieve must pass whatever does, or it would never be read."""

import json

import pytest

from countermand.domain.erasure.mentions import Mentions, Sieve, is_distinctive, spellings
from countermand.domain.signal.kinds import PROSPECT


@pytest.mark.parametrize(
    ("term", "text", "left"),
    [
        ("Dana Scully", "Hi\nDANA  scully's aunt", "Hi\n*'s aunt"),
        ("Dana Scully", "in/dana-scully, Scully, Dana", "in/*, *"),
        ("Dana Scully", "We met Dana Scu…", "We met *…"),
        ("Dana Scully", "Ordana Scully, Dana Scullyson, Dana Scully-Jones", None),
        ("Zoë Weiß", "→ Zoe\u0308 WEISS, ﬁne", "→ *, ﬁne"),
        ("René Abbé", "Rene\u0301 Abbe\u0301.", "*."),
        ("山田太郎", "今日は山田太郎さんと", "今日は*さんと"),
        ("Иван Петров", "с ИВАН ПЕТРОВ.", "с *."),  # noqa: RUF001
        ('Sean "Red" O\'Neil', 'Ask Sean "Red" O’Neil', "Ask *"),  # noqa: RUF001
        ("ann@x.example", "<Ann@X.example>, ?to=ann%40x.example", "<*>, ?to=*"),
        ("ann@x.example", "joann@x.example, mary.ann@x.example", None),
        ("+1 (555) 010-1234", "Ring 555.010.1234 or +15550101234", "Ring * or *"),
        (
            "+33 6 12 34 56 78",
            "06.12.34.56.78, 0033612345678 or +32612345678",
            "*, * or +32612345678",
        ),
        ("06 12 34 56 78", "+33612345678 or +33 (0)6 12 34 56 78", "* or *"),
        ("555 010 1234", "555\u2011010\u20111234", "*"),
        ("Łukasz Sørby", "Lukasz Sorby and ŁUKASZ SØR\u00adBY", "* and *"),
        ("Dana Scully", "Dana K. Scully, but Dana told Scully", "*, but Dana told Scully"),
        ("555 0101", "Order 95550101", None),
        ("Will", "Will will be willing", "* will be willing"),
        ("Erased", "[erased]", None),
    ],
)
def test_a_term_is_erased_however_it_is_written_and_nothing_else_is(term, text, left):
    mentions = Mentions([term], spared=["Dana Scully-Jones"])

    assert mentions.erased_from(text) == (left.replace("*", "[erased]") if left else text)
    assert not left or Sieve([term], []).passes(json.dumps(text, ensure_ascii=False))


@pytest.mark.parametrize("name", ["Dr. Dana K. Scully (FBI)", "Scully, Dana", "Dana Scully, MD"])
def test_a_name_is_also_looked_for_in_its_plain_form(name):
    assert "Dana Scully" in spellings(name)


def test_one_word_or_initials_may_be_anybody():
    assert not any(map(is_distinctive, ["Lead", "J. R.", "山田", "12345"]))


@pytest.mark.parametrize(
    ("values", "is_a_person"),
    [
        ({"name": "Dana Scully"}, True),
        (
            {"name": "Dana Scully", "email": "dana@scully.example", "website": "scully.example"},
            True,
        ),
        ({"name": "Acme Ltd", "email": "info@acme.example"}, False),
        ({"name": "Acme Ltd", "contact_name": "Dana Scully"}, False),
    ],
)
def test_a_prospects_name_is_not_hunted_down_when_it_is_a_companys(values, is_a_person):
    assert ("name" in PROSPECT.names_of_person(values)) == is_a_person
