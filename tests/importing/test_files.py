"""Files as people save them give the clean file's result, or a message that names the cause."""

import pytest

from countermand.domain.changes.importing.table import MAX_BYTES, MAX_COLUMNS, MAX_ROWS

CLEAN = "name,amount,close date\nCafé,1234.5,2026-03-01\nTwo,20,2026-03-25\n"


def spelled(amounts=("1234.5", "20"), days=("2026-03-01", "2026-03-25")):
    rows = zip(("Café", "Two"), amounts, days, strict=True)
    return "name,amount,close date\n" + "".join(f'{n},"{a}","{d}"\n' for n, a, d in rows)


SAVED = {
    "semicolons": CLEAN.replace(",", ";").replace(".5", ",5"),
    "tabs and capitals": CLEAN.replace(",", "\t").replace("close date", " CLOSE_DATE "),
    "BOM, sep= and CRLF": "\ufeffsep=:\r\n" + CLEAN.replace(",", ":").replace("\n", "\r\n"),
    "a title, gaps and a total": "Deals, March\n\n" + CLEAN + ",,\nTotal,1254.5,\n",
    "repeated headings": CLEAN.replace("Two", "name,amount,close date\nTwo"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "grouped": spelled(["$1,234.50", "USD 20"]),
    "decimal commas": spelled(["1.234,50", "20,00"]),
    "spaces": spelled(["1\u202f234,5 $", "2E+01"]),
    "currencies in brackets": spelled(["1234.5 (USD)", "(\uff35\uff33\uff24) 20"]),
    "day first": spelled(days=["01.03.26", "25.03.26"]),
    "month first": spelled(days=["3/1/2026 2:05 PM", "3/25/2026"]),
    "month names": spelled(days=["Sunday, March 1st, 2026", "25-Mar-26"]),
    "timestamps": spelled(days=["2026-03-01T23:30:00.000-05:00", "20260325"]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_saved_another_way_gives_the_same_deals(desk, form):
    desk.load(SAVED[form])
    assert desk.values("name amount currency close_date") == [
        "Café,1234.50,USD,2026-03-01",
        "Two,20.00,USD,2026-03-25",
    ]


@pytest.mark.parametrize(
    ("content", "option", "shown", "expected"),
    [
        (spelled(days=["1/2/2026", ""]), "--dates day-first", "close_date", "2026-02-01"),
        (spelled(days=["1/2/2026", ""]), "--dates month-first", "close_date", "2026-01-02"),
        (spelled(["1.234", "20"]), "--decimal comma", "amount", "1234.00"),
        (spelled(["1.234", "20"]), "--decimal point", "amount", "1.234"),
        (spelled(["¥5", "¥6"]), "--currency JPY", "currency", "JPY"),
        (spelled(["5", "€6"]), "--currency GBP", "currency", "GBP"),
        ("name,amount,Währung\nOne,5,EUR\n", "--map Währung=currency", "currency", "EUR"),
        (CLEAN.encode("cp1252"), "--encoding cp1252", "name", "Café"),
        (CLEAN.encode("utf-16"), "--encoding utf-16", "name", "Café"),
    ],
)
def test_a_doubt_is_refused_with_the_option_that_settles_it(desk, content, option, shown, expected):
    assert option.split()[0] in desk.refused(content)
    desk.load(content, *option.split())
    assert desk.values(shown)[0] == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("name,Amount (EUR)\nOne,5\nTwo,6\n", ["EUR", "EUR"]),
        ("name,amount\nOne,£5\nTwo,6 CHF\n", ["GBP", "CHF"]),
        ("name,amount,currency\nOne,$5,cad\nTwo,6,EUR - Euro\n", ["CAD", "EUR"]),
    ],
)
def test_an_amount_keeps_the_currency_that_the_file_gives_it(desk, content, expected):
    desk.load(content, "--currency", "USD")
    assert desk.values("currency") == expected


def test_dollars_are_not_taken_for_a_workspaces_euros(desk):
    desk.world.new_workspace("Paris", "EUR")
    assert "--currency" in desk.refused("name,amount\nOne,$5\n", "--workspace", "Paris")


REFUSED = {
    "does not follow --dates day-first, as line 2 does": spelled(days=["13/1/26", "1/13/26"]),
    "does not follow --decimal point, as line 2 does": spelled(["1.5", "2,5"]),
    '"(5)" should be greater than or equal to 0': spelled(["(5)", "20"]),
    "disagree on the currency": "name,amount,currency\nOne,€5,USD\n",
    "Line 2: has 3 cells under 2 headings": "name,account\nOne,Alder, Inc.\n",
    "Line 4: has 1 cell under 3 headings": CLEAN + "Confidential\n",
    "Line 3: a quotation mark is not closed": 'name,account\nOne,Elm\nTwo,"Alder\nThree,Elm\n',
    "headings but no rows": "name,amount\n",
    "No column has a heading that is known": "One,5\nTwo,6\n",
    "at most 10000 characters": "name,notes\nOne," + "x" * 10_001,
    "Line 2: a record holds at most 60,000 bytes": "name,a,b,c\nOne" + ("," + "語" * 9_000) * 3,
    "a pipeline has at most 100 stages": "stage\n" + "".join(f"s{n}\n" for n in range(101)),
    "at most 100,000 rows": "name\n" + "x\n" * (MAX_ROWS + 1),
    "at most 500 columns": "name" + ",x" * MAX_COLUMNS + "\nOne\n",
    "at most 5,000,000 cells": "name" + ",x" * 499 + "\n" + "One\n" * 10_001,
}


@pytest.mark.parametrize("expected", REFUSED)
def test_a_faulty_or_oversized_file_is_refused_with_the_cause(refused, expected):
    assert expected in refused(REFUSED[expected])


def test_a_file_of_too_many_bytes_is_refused(refused):
    assert "at most 50,000,000 bytes" in refused(bytes(MAX_BYTES + 1))
