"""What the commands share: opening the store, the --data and --workspace options, and errors."""

import asyncio
import logging
import sys
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click
import pydantic

from countermand.adapters.bootstrap import System, backend_of, open_system, operator
from countermand.adapters.cli.display import plain
from countermand.adapters.cli.pacing import giving_way
from countermand.adapters.settings import Settings
from countermand.adapters.store.chain import ChainBroken
from countermand.adapters.store.errors import CannotOpen
from countermand.application.connector import Connector
from countermand.application.replays import record_replays
from countermand.domain.changes.importing.problems import BadRows
from countermand.domain.refusals import Refusal
from countermand.domain.replays import ProjectionRebuilt, ReplayEvent
from countermand.projections import replay

Command = Callable[..., Coroutine[Any, Any, None] | None]

workspace_option = click.option(
    "--workspace", metavar="NAME", help="A workspace's name or id, if the store has several."
)
yes_option = click.option("--yes", "-y", is_flag=True, help="Apply without asking.")
data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    help="The store's folder.  [default: ./countermand-data]",
)
_SETTING_OPTIONS = ("data", "host", "port")


def on_store(
    *, creates: bool = False, prepares: bool = True, **overrides: Any
) -> Callable[[Command], Callable[..., None]]:
    """Makes a function of the open System into a command's body, with --data.

    One that works for long without awaiting should not be async, or Ctrl+C would not stop it.
    """

    def decorate(body: Command) -> Callable[..., None]:
        @data_option
        @wraps(body)
        def command(**options: Any) -> None:
            logging.basicConfig(
                level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s"
            )
            given = {name: options.pop(name, None) for name in _SETTING_OPTIONS} | overrides
            with errors_as_messages():
                settings = settings_from(given)
                backend = backend_of(settings)
                if not (creates or backend.has_store()):
                    hint = "COUNTERMAND_DATABASE_URL" if settings.database_url else "--data"
                    raise click.ClickException(f"There is no store in {backend.place}. See {hint}.")
                run_on(settings, partial(body, **options), prepares=prepares)

        return command

    return decorate


def settings_from(options: Mapping[str, Any]) -> Settings:
    return Settings(**{name: value for name, value in options.items() if value is not None})


def run_on(settings: Settings, body: Command, *, prepares: bool = True) -> None:
    with open_system(settings) as system:
        if prepares:
            prepare(system)
        if work := body(system):
            _run(work)


def prepare(system: System) -> None:
    """Brings the read models up to date, beside whatever else is running on the store."""
    with giving_way(system.store.runner) as progress:
        upgraded = replay.prepare(system.store.runner, progress)
    if acts := {each.name: ProjectionRebuilt(each.version) for each in upgraded}:
        record(system, acts)


def record(system: System, acts: Mapping[str, ReplayEvent]) -> None:
    _run(record_replays(system.engine, operator(), acts))


def as_mapping(pairs: Iterable[tuple[str, str, str]], form: str) -> dict[str, str]:
    """Of arguments such as FIELD=VALUE, each partitioned at its equals sign."""
    mapping: dict[str, str] = {}
    for name, sign, value in pairs:
        if not (name and value):
            raise click.UsageError(f"{name + sign + value!r} should have the form {form}.")
        if mapping.setdefault(name, value) != value:
            raise click.UsageError(f"{name!r} is given twice.")
    return mapping


def connector_named(system: System, name: str | None) -> Connector:
    """By default, the first."""
    if name is None:
        return next(iter(system.connectors.values()))
    if name not in system.connectors:
        choices = ", ".join(system.connectors)
        raise click.BadParameter(f"choose from {choices}.", param_hint="--connector")
    return system.connectors[name]


def _run(work: Coroutine[Any, Any, None]) -> None:
    if sys.platform == "win32":
        asyncio.run(work)
    else:
        import uvloop

        uvloop.run(work)


@contextmanager
def errors_as_messages() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        candidates = [f"  {found.id}  {found.label}" for found in refusal.candidates]
        details = (
            [f"  {problem}" for problem in refusal.problems]
            if isinstance(refusal, BadRows)
            else [refusal.detail or ""]
        )
        lines = [refusal.message, *details, *candidates, refusal.hint]
        raise click.ClickException("\n".join(plain(line) for line in lines if line)) from refusal
    except pydantic.ValidationError as error:
        problems = (
            f"COUNTERMAND_{'_'.join(map(str, detail['loc'])).upper()}:"
            f" {detail['msg'].removeprefix('Value error, ')}"
            for detail in error.errors()
        )
        raise click.ClickException("\n".join(problems)) from error
    except ChainBroken as error:
        raise click.ClickException(f"The chain breaks. {plain(error)}") from error
    except BrokenPipeError:
        raise
    except (CannotOpen, OSError) as error:
        raise click.ClickException(str(error)) from error
