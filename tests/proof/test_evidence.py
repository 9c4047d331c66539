"""What an auditor gets, and what is kept from them."""

import base64
import hashlib
import json
import re

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from tests.proof.helpers import (
    compact,
    export,
    public_key,
    put_rows,
    relinked,
    stored_rows,
    verify_evidence,
)
from tests.support.oauth import App, signed_in


def test_it_holds_one_workspace_whole_and_no_secret(world, assistant, tmp_path):
    other = world.new_workspace("Elsewhere")
    stranger = world.new_member("Sam Stranger", workspace=other, role="admin")
    app = App(world)
    app.refresh(app.connect()).raise_for_status()
    signed_in(world, page="/settings/admin").submit("Make a link", email="new@example.com")
    assistant.create("deal", name="Pilot", description=f"access_token:{'0' * 64}")
    world.connect(stranger).create("deal", name="Theirs", description=world.workspace.id)
    assistant.undo(assistant.change("create_account", name="Alder"))
    theirs = export(world, tmp_path / "theirs", "--workspace", "Elsewhere")

    file = export(world, tmp_path / "evidence", "--workspace", "Main")

    content, rows = file.read_text(), stored_rows(world)
    entries = [json.loads(line) for line in content.splitlines()[:-1]]
    own = [
        topic
        for *_, topic, state in rows
        if json.loads(state)["context"]["actor"].get("workspace") == world.workspace.id
    ]
    assert [(e["number"], e["topic"]) for e in entries] == list(enumerate(own, 1))
    assert (own[-1], file.stat().st_mode & 0o777) == ("export.started/1", 0o600)
    writes = [e for e in entries if e["topic"].startswith("record.")]
    assert {"withheld" in entry for entry in writes} == {False}
    hashes = re.findall(r'(?:token:|code:|invitation:|session:|_hash":")([^"\']{64,})', repr(rows))
    hashes = [each for each in hashes if each != "0" * 64]
    assert len(set(hashes)) >= 10
    kept_back = [*hashes, "argon2", other.id, stranger.user, "Elsewhere", "Stranger", "Theirs"]
    assert [text for text in kept_back if text in content] == []
    assert "2 change.previewed/1" in verify_evidence(content, public_key(world))
    assert "another workspace" in verify_evidence(
        content, public_key(world), "--since", theirs, exit_code=1
    )
    assert "Exported evidence" in world.command("activity", "--workspace", "Main")
    check_as_documented(content, public_key(world))


def check_as_documented(content, key):
    *lines, last = content.encode().splitlines(True)
    link = b""
    for entry in map(json.loads, lines):
        state = entry["state"]
        at, actor = state["context"]["at"], state["context"]["actor"]
        said = compact([entry["stream"], state["context"], state["data"]])
        digest = hashlib.sha256(base64.b64decode(state["salt"]) + said).digest()
        digest = base64.b64decode(state.get("digest", "")) or digest
        who = [actor.get(name) for name in ("user", "connection", "workspace")]
        leaf = hashlib.sha256(compact([entry["version"], entry["topic"], at, *who]) + digest)
        link = hashlib.sha256(link + leaf.digest()).digest()
    checkpoint, (signature,) = json.loads(last).values()
    Ed25519PublicKey.from_public_bytes(bytes.fromhex(key.removeprefix("ed25519:"))).verify(
        bytes.fromhex(signature), b"countermand checkpoint 1\n" + compact(checkpoint)
    )
    file_hash = hashlib.sha256(b"".join(lines)).hexdigest()
    assert (checkpoint["link"], checkpoint["file"]) == (link.hex(), file_hash)


def test_an_auditor_downloads_it_and_nobody_else_does(world):
    other = world.new_workspace("Elsewhere")
    world.new_member("Audrey Auditor", role="auditor")
    world.new_member("Mel Member")
    browser = signed_in(world, "audrey@example.com", "/settings/evidence")
    key = re.search(r"ed25519:\w+", browser.text)[0]
    csrf = browser.page.select_one("[name=csrf]")["value"]

    def download(workspace):
        return browser.http.post("/settings/evidence", data={"csrf": csrf, "workspace": workspace})

    got = download(world.workspace.id)

    assert got.headers["content-disposition"].startswith("attachment")
    assert "The evidence holds" in verify_evidence(got.content, key)
    assert "Audrey Auditor" in world.command("activity", "--last", 1)
    assert download(other.id).status_code == 403
    assert signed_in(world, "mel@example.com", "/settings/evidence").status == 403
    world.configure(locked=True)
    assert download(world.workspace.id).status_code == 403
    world.configure(locked=False)
    world.command("log", "checkpoint")
    rows = stored_rows(world)
    put_rows(world, relinked([*rows[:-2], rows[-1], rows[-2]]))
    refused = download(world.workspace.id)
    assert (refused.status_code, re.search(r"Events? \d", refused.text)) == (503, None)
