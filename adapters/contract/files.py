"""Where a project keeps a connector's snapshot, its reference and its changelog."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from countermand.domain.contract.changelog import Entry, entries_of
from countermand.domain.contract.items import Contract
from countermand.domain.refusals import invalid

SNAPSHOTS = Path("contracts")
CHANGELOG = Path("CHANGELOG.md")
_LEVELS_SPREAD = 4
"""So that each field and each fact has a line of its own in a diff."""


@dataclass(frozen=True)
class Files:
    """Its paths are from the working directory."""

    connector: str

    @property
    def snapshot(self) -> Path:
        return SNAPSHOTS / f"{self.connector}.json"

    @property
    def reference(self) -> Path:
        return Path("docs/reference") / f"{self.connector}.md"

    def recorded(self) -> Contract:
        if not self.snapshot.exists():
            hint = "Restore it. For a new connector, see `countermand contract init`."
            raise invalid(str(self.snapshot), "is missing", hint)
        return self._decoded(self.snapshot.read_bytes())

    def recorded_at(self, revision: str) -> Contract | None:
        """None if the connector is newer than that revision of the project's repository."""
        if blob := _git("ls-tree", "--object-only", "--end-of-options", revision, self.snapshot):
            return self._decoded(_git("cat-file", "blob", blob.decode().strip()))
        return None

    def has_reference(self, page: str) -> bool:
        return self.reference.exists() and self.reference.read_text("utf-8") == page

    def write(self, contract: Contract, page: str) -> None:
        snapshot = _as_json(msgspec.to_builtins(contract), 0) + "\n"
        for path, text in ((self.snapshot, snapshot), (self.reference, page)):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8", newline="\n")

    def _decoded(self, text: bytes) -> Contract:
        try:
            return msgspec.json.decode(text, type=Contract)
        except msgspec.DecodeError as error:
            raise invalid(str(self.snapshot), f"is damaged ({error})", "Restore it.") from None


def changelog_entries() -> list[Entry]:
    return entries_of(CHANGELOG.read_text("utf-8")) if CHANGELOG.exists() else []


def _git(*arguments: str | Path) -> bytes:
    done = subprocess.run(["git", *arguments], capture_output=True, check=False)
    if done.returncode:
        raise invalid("--against", done.stderr.decode().strip(), "Give a revision that git has.")
    return done.stdout


def _as_json(value: Any, level: int) -> str:
    if not (isinstance(value, dict) and value and level < _LEVELS_SPREAD):
        return json.dumps(value, ensure_ascii=False)
    indent = "  " * level
    lines = (f"{indent}  {json.dumps(k)}: {_as_json(v, level + 1)}" for k, v in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
