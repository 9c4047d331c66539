"""The `countermand` command, altered as its first argument says."""

import os
import signal
import sys

from countermand.adapters.cli.main import main
from countermand.adapters.store.log import Log
from countermand.application.changes import jobs
from countermand.projections import filling
from countermand.projections.access.access import AccessProjection
from countermand.projections.changes import records


def next_release():
    AccessProjection.version = "next"
    records._LAYOUT_VERSION = "next"


def faulty():
    """Gets the amounts wrong."""
    records.Amount.key = lambda self, value: 1


def killed_after(owner, name, is_due=lambda *_: True, by=signal.SIGKILL):
    carry_out = getattr(owner, name)

    def carry_out_and_die(*arguments):
        result = carry_out(*arguments)
        if is_due(*arguments):
            os.kill(os.getpid(), by)
        return result

    setattr(owner, name, carry_out_and_die)


def killed_rebuilding(by=signal.SIGKILL):
    """Inside the transaction of the third batch."""
    filling.BATCH_SIZE = 5
    killed_after(filling.Runner, "advance", lambda _, __, at, *rest: at.position == 10, by)


def interrupted_rebuilding():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    killed_rebuilding(signal.SIGINT)


def killed_loading():
    killed_after(Log, "insert")


def killed_importing():
    """With two parts committed, and the job's lease still held."""
    killed_after(jobs, "_commit_part", lambda *arguments: arguments[-1].parts_done == 2)


if __name__ == "__main__":
    globals()[sys.argv.pop(1)]()
    main()
