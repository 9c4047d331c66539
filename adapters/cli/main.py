"""The countermand command."""

import click

from countermand import __version__
from countermand.adapters.cli.activity import activity
from countermand.adapters.cli.backups import backup, restore, store
from countermand.adapters.cli.changes import change, jobs, undo
from countermand.adapters.cli.contract import contract
from countermand.adapters.cli.erasing import erase
from countermand.adapters.cli.exporting import export
from countermand.adapters.cli.importing import import_
from countermand.adapters.cli.mail import email
from countermand.adapters.cli.members import member
from countermand.adapters.cli.proving import evidence, key, log
from countermand.adapters.cli.replaying import projections
from countermand.adapters.cli.rewinding import rewind
from countermand.adapters.cli.serving import demo, serve
from countermand.adapters.cli.sources import source
from countermand.adapters.cli.tokens import token
from countermand.adapters.cli.workspaces import workspace


@click.group(
    commands=[
        activity,
        backup,
        change,
        contract,
        demo,
        email,
        erase,
        evidence,
        export,
        import_,
        jobs,
        key,
        log,
        member,
        projections,
        restore,
        rewind,
        serve,
        source,
        store,
        token,
        undo,
        workspace,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__)
def main() -> None:
    """Let AI assistants change business records safely."""
