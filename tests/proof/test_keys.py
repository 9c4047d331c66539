"""The secret keys: where they come from, and what they open."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from countermand.adapters.keys import KEY_FILE, KeyProblem, Keys
from countermand.adapters.settings import Settings
from tests.support.world import run_command

OLD, NEW = "0" * 63 + "1", "f" * 64


def keys_in(folder, *given):
    return Keys(Settings(data=folder, secret_keys=given))


def test_those_who_start_together_make_one_private_key(tmp_path):
    folder = tmp_path / "new"
    starting = [keys_in(folder) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        encrypted = list(pool.map(lambda keys: keys.encrypt("naïve", "mail"), starting))

    assert [keys_in(folder).decrypt(each, "mail") for each in set(encrypted)] == ["naïve"] * 8
    assert [(f.name, f.stat().st_mode & 0o777) for f in folder.iterdir()] == [(KEY_FILE, 0o600)]


def test_a_secret_opens_only_whole_with_its_key_and_for_its_purpose(tmp_path):
    encrypted = keys_in(tmp_path, OLD).encrypt("secret", "mail")

    assert keys_in(tmp_path, NEW, OLD).decrypt(encrypted, "mail") == "secret"
    for key, text, purpose in [
        (NEW, encrypted, "mail"),
        (OLD, encrypted, "other"),
        (OLD, encrypted[:-4], "mail"),
        (OLD, "é", "mail"),
    ]:
        with pytest.raises(KeyProblem, match="a key that is not here"):
            keys_in(tmp_path, key).decrypt(text, purpose)
    assert list(tmp_path.iterdir()) == []


def test_a_malformed_key_is_refused_without_being_quoted(tmp_path, monkeypatch):
    (tmp_path / KEY_FILE).write_text("hunter2")
    from_file = run_command(tmp_path, "workspace", "create", "Main", exit_code=1)
    monkeypatch.setenv("COUNTERMAND_SECRET_KEYS", f"{OLD},hunter2")
    from_setting = run_command(tmp_path, "workspace", "create", "Main", exit_code=1)

    for printed in (from_file, from_setting):
        assert ("64 hexadecimal digits" in printed, "hunter2" in printed) == (True, False)
