"""countermand contract."""

from collections.abc import Sequence
from dataclasses import dataclass

import click

from countermand.adapters import bootstrap
from countermand.adapters.cli.common import errors_as_messages
from countermand.adapters.contract.files import CHANGELOG, SNAPSHOTS, Files, changelog_entries
from countermand.adapters.contract.reference import reference_of
from countermand.domain.contract.items import Contract, name_of
from countermand.domain.contract.review import Finding, next_contract, review, unused_safety_fixes
from countermand.domain.text import counted

_names = click.argument("names", nargs=-1, metavar="[CONNECTOR]...")


@dataclass(frozen=True)
class _Reviewed:
    files: Files
    contract: Contract
    page: str
    findings: Sequence[Finding]
    is_behind: bool


@click.group()
def contract() -> None:
    """Hold connectors to what they have published. Run these in the project's root.

    With no CONNECTOR named, they take each that has a snapshot in contracts/.
    """


@contract.command()
@_names
@click.option(
    "--against", metavar="REVISION", help="Also hold them to the snapshots git has there."
)
@errors_as_messages()
def check(names: Sequence[str], against: str | None) -> None:
    """Fail on a breaking difference, an unlogged one, or an outdated snapshot or reference."""
    reviews = [_reviewed(name, against=against) for name in _or_all(names)]
    _stop_unless_they_may_ship(reviews)
    outdated = [str(r.files.snapshot) for r in reviews if r.is_behind]
    outdated += [str(r.files.reference) for r in reviews if not r.files.has_reference(r.page)]
    if outdated:
        raise click.ClickException(
            f"Out of date: {', '.join(outdated)}. Run `countermand contract update`."
        )
    for each in reviews:
        click.echo(f"{each.files.connector}: {counted(len(each.contract.items), 'item')} kept.")


@contract.command()
@_names
@errors_as_messages()
def update(names: Sequence[str]) -> None:
    """Write the snapshots and references, if every difference is one that `check` allows."""
    _write([_reviewed(name) for name in _or_all(names)])


@contract.command()
@click.argument("names", nargs=-1, required=True, metavar="CONNECTOR...")
@errors_as_messages()
def init(names: Sequence[str]) -> None:
    """Write a new connector's first snapshot and reference."""
    for files in map(Files, names):
        # The reference counts too, so that losing one file does not wipe the slate.
        for path in filter(lambda path: path.exists(), (files.snapshot, files.reference)):
            raise click.ClickException(f"{path} exists, so this connector is not new.")
    _write([_reviewed(name, is_first=True) for name in names])


def _or_all(names: Sequence[str]) -> Sequence[str]:
    if found := names or sorted(path.stem for path in SNAPSHOTS.glob("*.json")):
        return found
    raise click.ClickException(f"There is no snapshot in {SNAPSHOTS}/. See `contract init`.")


def _reviewed(name: str, *, against: str | None = None, is_first: bool = False) -> _Reviewed:
    # Imported here, since it loads the web framework for the endpoints' paths.
    from countermand.adapters.contract.describing import items_of

    installed = {connector.name: connector for connector in bootstrap.installed_connectors()}
    if name not in installed:
        raise click.ClickException(f"{name} is not installed. These are: {', '.join(installed)}.")
    files, entries, today = Files(name), changelog_entries(), bootstrap.wall_clock().date()
    old = Contract({}) if is_first else files.recorded()
    new = next_contract(old, items_of(installed[name]), entries, today)
    findings = review(new if is_first else old, new, entries, today)
    is_behind = bool(is_first or findings or unused_safety_fixes(old, entries))
    if against and (earlier := files.recorded_at(against)):
        since = review(earlier, new, entries, today)
        findings += [found for found in since if not (found.may_ship or found in findings)]
    page = reference_of(installed[name], new)
    return _Reviewed(files, new if is_behind else old, page, findings, is_behind)


def _write(reviews: Sequence[_Reviewed]) -> None:
    _stop_unless_they_may_ship(reviews)
    for each in reviews:
        each.files.write(each.contract, each.page)
        click.echo(f"Wrote {each.files.snapshot} and {each.files.reference}.")


def _stop_unless_they_may_ship(reviews: Sequence[_Reviewed]) -> None:
    for each in reviews:
        for found in each.findings:
            click.echo(f"{each.files.connector}: {_in_words(found)}")
    if stopped := sum(not found.may_ship for each in reviews for found in each.findings):
        raise click.ClickException(
            f"{counted(stopped, 'difference')} cannot ship. Log what is additive in {CHANGELOG}."
            " For what is breaking, add an item of a new name and deprecate the old one."
        )


def _in_words(found: Finding) -> str:
    difference = found.difference
    what = f"{difference.item}: {difference.what}"
    if found.verdict == "breaking":
        return f"BREAKING {what}. Rule: {difference.breaks}."
    if found.verdict == "unlogged":
        return (
            f"additive {what}. It needs a changelog entry that names `{name_of(difference.item)}`."
        )
    return f"{found.verdict} {what}."
