"""The SMTP client against a real server."""

import asyncio
import socket

import pytest
from pydantic import ValidationError

from countermand.adapters.settings import Settings, Smtp
from countermand.adapters.smtp import SmtpServer
from countermand.application.mail.letters import Letter
from countermand.application.mail.sending import NotSent
from tests.support.smtp import HANG_UP, SMTP_PASSWORD, STALL, smtp_server

TEXT = "Grüße, 世界\n.\nBcc: other@example.com\n" + "long " * 400 + "line\n"


def send(mailbox, to="dana@example.com", **settings):
    server = SmtpServer(Smtp(**mailbox.settings | settings))
    asyncio.run(server.send(Letter(to, "Grüße", TEXT)))


def failure(mailbox, **options):
    with pytest.raises(NotSent) as raised:
        send(mailbox, **options)
    return raised.value.why, raised.value.is_final


@pytest.mark.parametrize("security", ["starttls", "tls", "none"])
def test_a_letter_arrives_as_written_and_for_one_address(tmp_path, security):
    with smtp_server(tmp_path, security) as mailbox:
        send(mailbox)

    (message,) = mailbox.messages
    assert (message.recipients, message["Subject"]) == (["dana@example.com"], "Grüße")
    assert message.text == TEXT
    assert message["Auto-Submitted"] == "auto-generated"


@pytest.mark.parametrize(
    ("server", "settings", "why"),
    [
        ({}, {"ca_file": None}, "certificate is not trusted"),
        ({"security": "tls"}, {"ca_file": None}, "certificate is not trusted"),
        ({"name": "mail.example.com"}, {}, "certificate is not trusted: IP address mismatch"),
        ({"security": "none"}, {"security": "starttls"}, "STARTTLS"),
        ({}, {"security": "tls"}, "TLS failed"),
        ({}, {"password": "another"}, "refused the user name and password (535 5.7.8)"),
    ],
)
def test_nothing_goes_over_a_connection_that_is_not_as_set(tmp_path, server, settings, why):
    with smtp_server(tmp_path, **server) as mailbox:
        said, is_final = failure(mailbox, **settings)

    assert why in said
    assert (is_final, mailbox.messages) == (False, [])


def test_only_what_surely_was_not_delivered_and_may_yet_be_is_tried_again(mailbox):
    with socket.socket() as deaf:  # Holds its port, so that no other test's server answers there.
        deaf.bind(("127.0.0.1", 0))
        unreached = failure(mailbox, port=deaf.getsockname()[1])
    assert unreached == ("The mail server could not be reached.", False)
    assert failure(mailbox, to="a@example.com, b@example.com")[1] is True
    assert failure(mailbox, to="=?utf-8?q?a=0Ab?=@example.com")[1] is True

    mailbox.to_data = "451 4.3.0 Later"
    assert failure(mailbox) == ("The mail server refused the message (451 4.3.0).", False)
    mailbox.to_data = "554 Spam"
    assert failure(mailbox) == ("The mail server refused the message (554).", True)
    assert mailbox.messages == []

    in_doubt = "The mail server did not confirm the message. It may have been delivered.", True
    mailbox.to_data = HANG_UP
    assert failure(mailbox) == in_doubt
    mailbox.to_data = STALL
    assert failure(mailbox, timeout_seconds=2) == in_doubt

    mailbox.to_recipient = "550 5.1.1 <dana@example.com> is unknown"
    assert failure(mailbox) == ("The mail server refused the address (550 5.1.1).", True)


def test_settings_come_from_the_environment_and_refuse_what_is_unsafe(monkeypatch):
    assert Settings().smtp is None
    given = {"HOST": "mail.example.com", "SENDER": "a@example.com", "USERNAME": "7"}
    for name, value in (given | {"PASSWORD": "12345", "TIMEOUT_SECONDS": "5"}).items():
        monkeypatch.setenv(f"COUNTERMAND_SMTP_{name}", value)
    smtp = Settings().smtp
    assert (smtp.security, smtp.port_in_use, smtp.timeout_seconds) == ("starttls", 587, 5)

    monkeypatch.setenv("COUNTERMAND_SMTP_PASSWORD", SMTP_PASSWORD)
    monkeypatch.setenv("COUNTERMAND_SMTP_SECURITY", "none")
    with pytest.raises(ValidationError, match="unencrypted") as raised:
        Settings()
    assert SMTP_PASSWORD not in str(raised.value)
