"""A real SMTP server on loopback, which wants TLS and a password, and misbehaves on request."""

import asyncio
import re
import ssl
from contextlib import contextmanager
from email import message_from_bytes, policy
from functools import cache

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.process import free_ports, wait_until

SMTP_PASSWORD = "the mail server's password"
HANG_UP, STALL = object(), object()


@cache
def _authority():
    return trustme.CA()


class Mailbox:
    def __init__(self):
        self.messages = []
        self.to_recipient = None
        """The reply to RCPT, in place of accepting."""
        self.to_data = None
        """The reply to DATA. With HANG_UP or STALL it keeps the message, and never says so."""

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self.to_recipient or "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if isinstance(self.to_data, str):
            return self.to_data
        message = message_from_bytes(envelope.content, policy=policy.default)
        message.recipients = envelope.rcpt_tos
        message.text = message.get_content().replace("\r\n", "\n")
        self.messages.append(message)
        if self.to_data is HANG_UP:
            server.transport.abort()
        if self.to_data is STALL:
            await asyncio.Event().wait()
        return "250 OK"

    def take(self, world):
        """What has arrived, once the outbox has nothing more to do for now."""
        drain(world)
        taken, self.messages = self.messages, []
        return taken


def unsent(world):
    return world.run(world.system.store.read(lambda view: view.outbox.unsent()))


def drain(world):
    """The server's own sender is running too, and may hold the claim on an email."""
    while world.run(world.server.sender.send_due()):
        pass
    wait_until(lambda: all(email.status != "sending" for email in unsent(world)))


def link_in(message):
    return re.search(r"http://[^/]+(/\S+)", message.text)[1]


@contextmanager
def smtp_server(folder, security="starttls", name="127.0.0.1"):
    """Yields its mailbox, whose `settings` reach it."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    _authority().issue_cert(name).configure_cert(context)
    _authority().cert_pem.write_to_path(folder / "ca.pem")
    mailbox, port = Mailbox(), free_ports(1)

    def authenticate(server, session, envelope, mechanism, given):
        return AuthResult(success=given.password == SMTP_PASSWORD.encode(), handled=False)

    options = {
        "starttls": {"tls_context": context, "require_starttls": True, "auth_required": True},
        "tls": {"ssl_context": context, "auth_require_tls": False},
        "none": {"auth_require_tls": False},
    }[security]
    server = Controller(
        mailbox, "127.0.0.1", port, server_hostname="mail", authenticator=authenticate, **options
    )
    mailbox.settings = {
        "host": "127.0.0.1",
        "port": port,
        "security": security,
        "sender": "Countermand <no-reply@example.com>",
        "username": "countermand",
        "password": SMTP_PASSWORD,
        "ca_file": folder / "ca.pem",
    }
    server.start()
    try:
        yield mailbox
    finally:
        server.stop()
