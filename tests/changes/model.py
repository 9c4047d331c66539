"""The rulings on previews, applies and undos, as plainly as they can be put.

It shares no code or method with the engine: it keeps a stack of writes for each field. Where
several refusals are due at once, the rulings do not say which is given, so it allows any of them.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import timedelta


@dataclass(eq=False)
class Change:
    author: str
    record: str | None
    """None until the preview of a creation has said which id it will have."""
    creates: bool
    asked: dict
    """The value for each field, where None empties it."""
    shown: dict = field(default_factory=dict)
    """Those that differed at the preview."""
    previewed_at: timedelta | None = None
    revision: int = 0
    written: dict | None = None
    edits: dict | None = None
    applied_at: timedelta | None = None
    is_undone: bool = False


def due(*rules):
    return {code for applies, code in rules if applies}


class Model:
    def __init__(self):
        self.now = timedelta()
        self.created = {}
        """The first values of each record that exists."""
        self.standing = defaultdict(lambda: defaultdict(list))
        """By record and field, each change that stands with its value, oldest first."""
        self.revisions = Counter()

    def values(self, record):
        edited = {name: stack[-1][1] for name, stack in self.standing[record].items() if stack}
        return {k: v for k, v in (self.created.get(record, {}) | edited).items() if v is not None}

    def differing(self, change, values):
        current = {} if change.creates else self.values(change.record)
        return {name: value for name, value in values.items() if current.get(name) != value}

    def is_gone(self, record):
        return record is not None and record not in self.created

    def lacks_a_record(self, change):
        subject = None if change.creates else change.record
        return self.is_gone(subject) or self.is_gone(change.asked.get("account"))

    def preview(self, change):
        change.shown = self.differing(change, change.asked)
        change.previewed_at, change.revision = self.now, self.revisions[change.record]
        return due((self.lacks_a_record(change), "not_found"))

    def apply(self, change, who, edits):
        """Returns the refusals that are due. With none, the change is made, unless it was."""
        if who != change.author:
            return {"not_found"}
        if change.written is not None:
            return due((edits != change.edits, "change_refused"))
        has_moved = not change.creates and self.revisions[change.record] != change.revision
        refusals = due(
            (self.now - change.previewed_at >= timedelta(minutes=15), "change_refused"),
            (change.shown and has_moved, "stale_preview"),
            (self.differing(change, change.asked) != change.shown, "stale_preview"),
            (self.lacks_a_record(change), "stale_preview"),
            (any(change.shown.get(name) is None for name in edits), "invalid_input"),
            (self.is_gone(edits.get("account")), "not_found"),
        )
        if not refusals:
            change.written = self.differing(change, change.asked | edits)
            change.edits, change.applied_at = edits, self.now
            self.revisions[change.record] += bool(change.written)
            if change.creates:
                self.created[change.record] = change.written
            else:
                for name, value in change.written.items():
                    self.standing[change.record][name].append((change, value))
        return refusals

    def undo(self, change, who):
        refusals = due(
            (who not in (change.author, "admin"), "permission_denied"),
            (not (change.is_undone or self.can_undo(change)), "change_refused"),
        )
        if not (refusals or change.is_undone):
            change.is_undone = True
            self.revisions[change.record] += 1
            if change.creates:
                del self.created[change.record]
            else:
                for name in change.written:
                    self.standing[change.record][name].pop()
        return refusals

    def can_undo(self, change):
        if change.is_undone or not change.written or self.now - change.applied_at > timedelta(7):
            return False
        stacks = self.standing[change.record]
        if change.creates:
            referred_to = {self.values(record).get("account") for record in self.created}
            return not any(stacks.values()) and change.record not in referred_to
        if any(stacks[name][-1][0] is not change for name in change.written):
            return False
        accounts = [self.created[change.record].get("account")]
        accounts += [value for _, value in stacks["account"]]
        return "account" not in change.written or not self.is_gone(accounts[-2])
