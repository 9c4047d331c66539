"""A real server on loopback, in this process, with a clock that the test moves."""

import asyncio
import itertools
import threading
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

from argon2 import PasswordHasher, profiles
from click.testing import CliRunner

from countermand.adapters.bootstrap import open_system, operator
from countermand.adapters.cli.main import main
from countermand.adapters.passwords import Passwords
from countermand.adapters.settings import Settings
from countermand.adapters.web.server import Server
from countermand.application.access.connections import SCRIPT_APP, issue_token
from countermand.application.access.members import NewMember, add_member
from countermand.application.access.workspaces import (
    NewWorkspace,
    configure_workspace,
    create_workspace,
)
from countermand.application.changes import applying
from countermand.domain.access.connections import App, Approval, Consent
from countermand.projections import replay
from tests.support.assistant import PATIENCE_SECONDS, Assistant
from tests.support.postgres import query

PASSWORD = "correct horse battery"


class Clock:
    """Starts at the real time, because commands run with the real clock, and then stands still."""

    def __init__(self):
        self.now = datetime.now(UTC)

    def __call__(self):
        return self.now

    def advance(self, **duration):
        self.now += timedelta(**duration)


def run_command(folder, *arguments, input=None, exit_code=0, database_url=None):
    """Runs `countermand` on a store, and returns what it printed."""
    result = CliRunner().invoke(
        main,
        [*map(str, arguments), "--data", str(folder)],
        input=input,
        env={"COUNTERMAND_DATABASE_URL": database_url},
        catch_exceptions=False,
    )
    assert result.exit_code == exit_code, result.output
    return result.output


class World:
    """Has one workspace and its admin to begin with. Its limits are out of reach unless asked."""

    def __init__(self, folder, connectors=None, documents=None, database_url=None, **settings):
        self.database_url = database_url
        self.folder = folder
        self.clock = Clock()
        self.connectors = connectors
        self.documents = documents
        self.settings = {"limit_scale": 1000, "port": 0, "checkpoint_seconds": 3600} | settings
        self._serials = itertools.count(1)
        self._assistants = []
        self.start()
        self.workspace = self.new_workspace("Main")
        self.admin = self.new_member("Avery Admin", role="admin")

    def start(self):
        self._open = ExitStack()
        self.system = self._open.enter_context(
            open_system(
                Settings(data=self.folder, database_url=self.database_url, **self.settings),
                clock=self.clock,
                connectors=self.connectors,
                passwords=Passwords(PasswordHasher.from_parameters(profiles.CHEAPEST)),
            )
        )
        self.engine = self.system.engine
        replay.prepare(self.system.store.runner)
        self.server = Server(self.system, self.documents)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._serving = asyncio.run_coroutine_threadsafe(self.server.run(), self._loop)
        self.run(self._listening())

    def stop(self):
        for assistant in self._assistants:
            assistant.hang_up()
        self.server.stop()
        self._serving.result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._open.close()

    def restart(self):
        self.stop()
        self.start()

    def run(self, work):
        """Awaits a use case on the server's own event loop."""
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(5 * PATIENCE_SECONDS)

    def command(self, *arguments, **options):
        return run_command(self.folder, *arguments, database_url=self.database_url, **options)

    def site(self, connector="signal"):
        return self.server.sites[connector]

    def log_length(self):
        return self.run(self.system.store.read(lambda view: view.log.head()))

    def stored_bytes(self):
        """All that the store holds, to search for what it must not."""
        if url := self.database_url:
            tables = query(url, "SELECT tablename FROM pg_tables WHERE schemaname=current_schema()")
            return repr([query(url, f"TABLE {table}") for (table,) in tables]).encode()
        self.stop()  # Reading a file that this process has locked would unlock it.
        stored = b"".join(file.read_bytes() for file in self.folder.iterdir())
        self.start()
        return stored

    def new_workspace(self, name, currency="USD"):
        new = NewWorkspace(name=name, currency=currency)
        connectors = self.system.connectors.values()
        return self.run(create_workspace(self.engine, operator(), new, connectors))

    def configure(self, workspace=None, **settings):
        actor = operator((workspace or self.workspace).id)
        self.run(configure_workspace(self.engine, actor, settings))

    def new_member(self, name=None, *, workspace=None, email=None, **fields):
        """Their email is their first name at example.com, and their password is PASSWORD."""
        name = name or f"Member{next(self._serials)}"
        new = NewMember(
            name=name, email=email or f"{name.split()[0].lower()}@example.com", **fields
        )
        password_hash = self.run(self.system.passwords.hash(PASSWORD))
        actor = operator((workspace or self.workspace).id)
        return self.run(add_member(self.engine, actor, new, password_hash))

    def connect(self, member=None, *, connector="signal", may_write=True, areas=None, **approval):
        """A new connection of the admin's, or of another member's."""
        member = member or self.admin
        approval = {"workspace": member.workspace, "app": App(SCRIPT_APP, "Test app")} | approval
        issued = self.run(
            issue_token(
                self.engine,
                operator(member.workspace),
                self.system.connectors[connector],
                Approval(member.user, consent=Consent(may_write, areas), **approval),
                timedelta(days=3650),
            )
        )
        return self.assistant(issued.token, connector, issued.connection)

    def assistant(self, token, connector="signal", connection=None):
        assistant = Assistant(lambda: self.site(connector).mcp_url, token, connection)
        self._assistants.append(assistant)
        return assistant

    def edit_by_hand(self, action, connector="signal", **fields):
        """Makes a change as the operator does from the command line."""
        call = self.system.as_operator(self.system.connectors[connector], self.workspace)
        preview = self.run(applying.preview(call, call.connector.action_named[action], fields))
        return self.run(applying.apply(call, preview.token))

    async def _listening(self):
        while not self.server.is_listening:  # noqa: ASYNC110 (uvicorn offers only a flag)
            await asyncio.sleep(0.002)
