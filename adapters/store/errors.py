"""What goes wrong with a store, in the same words on either database."""

from countermand.application.ports import PerhapsSaved
from countermand.domain.refusals import Reason, Refusal

BUSY = "The store is busy."
DISK_FULL = "The store's disk is full."
DISK_FAILED = "The store's disk failed."


class CannotOpen(Exception):
    """The store or its database is one that this release must not run on."""


class Damaged(Refusal):
    def __init__(self, what: str) -> None:
        hint = "The operator can restore the log from a backup, or delete the read models."
        super().__init__(Reason.UNAVAILABLE, f"{what} is damaged.", hint)


class CommitInDoubt(PerhapsSaved):
    """The commit was sent, and no answer came."""

    def __init__(self) -> None:
        super().__init__(
            Reason.UNAVAILABLE,
            "The store went away while saving, so this may or may not have been saved.",
            "Later, look whether it was, or repeat the very same call. Do not make it anew.",
        )


class NotYetReadable(PerhapsSaved):
    def __init__(self) -> None:
        super().__init__(
            Reason.UNAVAILABLE,
            "This was saved, but cannot be read back yet.",
            "Later, look it up, or repeat the very same call. Do not make it anew.",
        )
