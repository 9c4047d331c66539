"""Gives each amount its currency. Nothing is converted, so a doubt is reported, never guessed."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import cache

from countermand.domain.changes.importing.currencies import (
    Currencies,
    currencies_meant,
    currency_in,
)
from countermand.domain.changes.importing.draft import ImportDraft
from countermand.domain.changes.importing.numbers import currency_signs
from countermand.domain.changes.importing.problems import listed
from countermand.domain.changes.money import Money
from countermand.domain.text import counted


def with_currencies(
    draft: ImportDraft, name: str, figures: Sequence[Decimal | None], chosen: str | None
) -> list[str | None]:
    """The amounts in stored form."""
    stated = _stated(draft, name, figures)
    named = {currencies for currencies in stated.values() if currencies}
    amounts: list[str | None] = [None] * len(figures)
    for row, possible in stated.items():
        current = draft.current(row, name)
        usual = chosen or (Money.parse(current).currency if current else draft.records.currency)
        try:
            currency = _currency(possible, usual, () if chosen else tuple(named))
        except ValueError as error:
            draft.report(row, name, str(error))
        else:
            amounts[row] = str(Money(figures[row] or Decimal(0), currency))
    if counts := Counter(amount[-3:] for amount in amounts if amount):
        shares = [f"{counted(count, 'row')} in {code}" for code, count in counts.most_common()]
        draft.notes.append(f"Amounts: {listed(shares)}.")
    return amounts


def _stated(
    draft: ImportDraft, name: str, figures: Sequence[Decimal | None]
) -> dict[int, Currencies | None]:
    """For each row with a figure, the currencies that its cell, column and heading all allow."""
    in_heading = currencies_meant(currency_in(draft.headings[name]) or "")
    in_column = draft.read("currency", _meant)

    @cache
    def allowed(cell: str, beside: Currencies | None) -> Currencies | None:
        said = [*map(_meant, currency_signs(cell)), *filter(None, (beside, in_heading))]
        return said[0].intersection(*said) if said else None

    return {
        row: allowed(cell, in_column[row])
        for row, cell in draft.filled(name)
        if figures[row] is not None
    }


def _meant(sign: str) -> Currencies:
    # Salesforce writes "EUR - Euro", and Pipedrive "Euro (EUR)".
    if currencies := currencies_meant(sign) or currencies_meant(currency_in(sign) or ""):
        return currencies
    raise ValueError("is not a currency's code or symbol, such as EUR or €")


def _currency(possible: Currencies | None, usual: str, in_other_rows: Sequence[Currencies]) -> str:
    if possible is None:
        if all(usual in currencies for currencies in in_other_rows):
            return usual
        raise ValueError("has no currency, though other rows do; give it one with --currency CODE")
    if not possible:
        raise ValueError("the cell, its heading and the currency column disagree on the currency")
    if len(possible) == 1:
        return next(iter(possible))
    if usual in possible:
        return usual
    raise ValueError(f"could be in {', '.join(sorted(possible))}; say which with --currency CODE")
