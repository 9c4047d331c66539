"""Printing. People's text stays text: it is never markup or a terminal's control codes."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click
from rich.cells import cell_len, set_cell_size

from countermand.domain.changes.cards import Card, RewindReport
from countermand.domain.text import counted, shorten
from countermand.projections.projection import Progress

MAX_VALUE_LENGTH = 200


def plain(value: Any) -> str:
    """A value of a card or a table, on one line."""
    if isinstance(value, dict):
        return plain(value.get("untrusted") or value.get("name") or value["id"])
    if isinstance(value, list):
        return "; ".join(map(plain, value))
    text = "" if value is None else str(value)
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Nothing is wrapped or cut, so that an id can always be copied."""
    lines = [[heading.upper() for heading in headings], *([plain(c) for c in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(set_cell_size, line, widths)).rstrip())


def print_card(card: Card, whole_report: RewindReport | None = None) -> None:
    for change in card.changes:
        click.secho(f"{change.operation.capitalize()} {plain(change.name)}", bold=True, nl=False)
        click.secho(f"  {change.id}", dim=True)
        for row in change.fields:
            before, after = (
                shorten(plain(value), MAX_VALUE_LENGTH) or "(empty)"
                for value in (row.before, row.after)
            )
            shown = {"create": after, "edit": f"{before} → {after}", "remove": before}
            click.echo(f"    {plain(row.name or row.field)}: {shown[change.operation]}")
    if card.records_not_shown:
        click.echo(f"… and {counted(card.records_not_shown, 'more record')}.")
    for item in card.items:
        if error := item.error:
            reason = "" if plain(error.reason) == error.message else plain(error.reason)
            click.echo(f"Item {item.index} is left out: {plain(error.message)} {reason}".rstrip())
    for count in card.counts:
        if count.totals:
            before, after = (
                ", ".join(f"{t} {code}" for code, t in (totals or {}).items())
                for totals in (count.totals_before, count.totals)
            )
            click.echo(f"Amounts to {count.operation}: {f'{before} → ' if before else ''}{after}")
    if report := whole_report or card.rewind:
        _print_leftovers(report)
    for note in card.notes:
        click.echo(plain(note))
    click.secho(card.summary, bold=True)


def _print_leftovers(report: RewindReport) -> None:
    for left in report.leftovers:
        what = plain(left.record) if left.record else "all of it"
        fields = f" ({', '.join(map(plain, left.fields))})" if left.fields else ""
        click.secho(f"Leave {left.action}: {what}{fields}", bold=True, nl=False)
        click.secho(f"  {left.change_id}", dim=True)
        click.echo(f"    {plain(left.why)}")
    if report.leftovers_not_shown:
        click.echo(f"… and {report.leftovers_not_shown:,} more, which `countermand rewind` lists.")


@contextmanager
def progress_bars() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console  # Slow to import, and a script has no use for it.
    from rich.progress import Progress as Bars
    from rich.progress import TaskID

    tasks: dict[str, TaskID] = {}
    bars = Bars(console=Console(stderr=True), transient=True)

    def advance(name: str, position: int, head: int) -> None:
        if name not in tasks:
            bars.start()
            tasks[name] = bars.add_task(name)
        bars.update(tasks[name], completed=position, total=head)

    try:
        yield advance
    finally:
        if tasks:
            bars.stop()
