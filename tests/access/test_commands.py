from tests.support.assistant import text
from tests.support.oauth import Browser
from tests.support.world import run_command


def test_the_first_member_of_an_empty_store_is_its_admin_and_can_sign_in(tmp_path, make_world):
    printed = run_command(
        tmp_path / "store", "member", "add", "first@example.com", "--workspace", "Acme"
    )
    password = printed.rpartition("Password: ")[2].strip()

    page = (
        Browser(make_world().site().origin)
        .open("/settings/admin")
        .sign_in("first@example.com", password)
    )

    assert "Admin: Acme" in page.text


def test_passwords_are_stored_with_argon2id(tmp_path):
    run_command(
        tmp_path, "member", "add", "first@example.com", "--password-stdin", input="a long phrase\n"
    )

    stored = (tmp_path / "log.sqlite").read_bytes()

    assert (b"$argon2id$" in stored, b"a long phrase" in stored) == (True, False)


def test_seats_are_limited_and_a_member_may_do_without_one(world):
    world.command("workspace", "set", "--seats", 1)

    assert "no free seat" in world.command("member", "add", "blake@example.com", exit_code=1)
    world.command("member", "add", "blake@example.com", "--no-seat")
    assert "no free seat" in world.command(
        "member", "set", "blake@example.com", "--seat", exit_code=1
    )
    world.command("workspace", "set", "--seats", 0)
    world.command("member", "set", "blake@example.com", "--seat")


def test_a_member_who_comes_back_gets_their_records_back(world, assistant):
    world.new_member("Blake")
    deal = assistant.create("deal", name="Pilot", owner="Blake")
    world.command("member", "remove", "blake@example.com")
    assert text(assistant.fetch(deal)["owner"]["name"]) == "Blake"

    returned = world.connect(world.new_member("Blake", sees="own"))

    assert [found["id"] for found in returned.call("list_deals", owner="me")["deals"]] == [deal]


def test_an_allowed_app_is_named_in_any_letter_case(world, assistant):
    world.command("workspace", "set", "--allow-app", "Script")

    assert assistant.call("list_deals")["total_matching"] == 0


def test_a_workspaces_connections_are_those_that_reach_it(world):
    consultant = world.new_member("Casey", workspace=world.new_workspace("Practice"))
    world.new_member("Casey", via_portal=True)
    signal, gps = (world.connect(consultant, connector=name) for name in ("signal", "gps"))

    listed = world.command("token", "list", "--workspace", "Main")

    assert (signal.connection in listed, gps.connection in listed) == (False, True)


def test_mistakes_are_named(world):
    world.new_workspace("Other")
    for command, problem in [
        ("member list", "Name one with --workspace"),
        ("member list --workspace Nowhere", "no such workspace"),
        ("member add nonsense --workspace Main", "should be an email address"),
        ("member add avery@example.com --workspace Main", "already a member"),
        (
            "member add b@example.com --workspace Main --owner avery@example.com",
            "already has a sign-in",
        ),
        ("member remove avery@example.com --workspace Main", "without an admin"),
        ("member remove avery@example.com --workspace Other", "no such member"),
        ("workspace create Third --currency dollars", "currency"),
        ("workspace set --workspace Main --allow-app cursor", "a host such as"),
        ("token issue --workspace Main --area weather", "should be among accounts"),
    ]:
        assert problem in world.command(*command.split(), exit_code=1), command
