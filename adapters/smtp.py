"""Hands a letter to the operator's mail server."""

import asyncio
import re
import ssl
from contextlib import closing, suppress
from email.errors import MessageError
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr

import aiosmtplib
from aiosmtplib import SMTPException, SMTPRecipientsRefused, SMTPResponseException

from countermand.adapters.settings import Smtp
from countermand.application.mail.letters import Letter
from countermand.application.mail.sending import NotSent
from countermand.domain.mail.outbox import MAYBE_DELIVERED

_STATUS = re.compile(r"[245]\.\d{1,3}\.\d{1,3}\b")  # RFC 3463
_BROKEN = (SMTPException, OSError)


class SmtpServer:
    def __init__(self, settings: Smtp) -> None:
        self._settings = settings
        self._trust = ssl.create_default_context(cafile=settings.ca_file)
        self._sender = parseaddr(settings.sender)[1]
        self._domain = self._sender.rpartition("@")[2]

    async def send(self, letter: Letter) -> None:
        message = self._message(letter)
        with closing(self._client()) as client:
            await self._connect(client)
            await self._submit(client, message, letter.to)
            with suppress(*_BROKEN):  # The message is accepted, whatever happens now.
                await client.quit(timeout=1)

    def _message(self, letter: Letter) -> EmailMessage:
        message = EmailMessage()
        message["From"] = self._settings.sender
        try:
            message["To"] = Address(addr_spec=letter.to)
        except (ValueError, IndexError, MessageError):
            raise NotSent("The address is not one that SMTP can carry.", is_final=True) from None
        message["Subject"] = letter.subject
        message["Date"] = formatdate(usegmt=True)
        message["Message-ID"] = make_msgid(domain=self._domain)
        message["Auto-Submitted"] = "auto-generated"  # RFC 3834: no out-of-office replies.
        message.set_content(letter.text, cte="quoted-printable")
        return message

    def _client(self) -> aiosmtplib.SMTP:
        settings = self._settings
        return aiosmtplib.SMTP(
            hostname=settings.host,
            port=settings.port_in_use,
            username=settings.username,
            password=settings.password.get_secret_value() if settings.password else None,
            local_hostname=self._domain,
            use_tls=settings.security == "tls",
            start_tls=settings.security == "starttls",
            tls_context=self._trust,
            timeout=None,  # Each stage has one limit in all, however slowly its replies drip.
        )

    async def _connect(self, client: aiosmtplib.SMTP) -> None:
        """Nothing has been handed over yet, so whatever goes wrong can be tried again."""
        try:
            async with asyncio.timeout(self._settings.timeout_seconds):
                await client.connect()
        except _BROKEN as error:
            raise NotSent(_why_not_connected(error)) from None

    async def _submit(self, client: aiosmtplib.SMTP, message: EmailMessage, to: str) -> None:
        try:
            async with asyncio.timeout(self._settings.timeout_seconds):
                await client.send_message(message, sender=self._sender, recipients=[to])
        except SMTPRecipientsRefused as error:
            raise _refused("the address", error.recipients[0]) from None
        except aiosmtplib.SMTPSenderRefused as error:  # A setting, which the operator can mend.
            raise NotSent(f"The mail server refused the sender ({_code(error)}).") from None
        except aiosmtplib.SMTPNotSupported:
            why = "The mail server does not take addresses beyond ASCII."
            raise NotSent(why, is_final=True) from None
        except _BROKEN as error:
            if isinstance(error, aiosmtplib.SMTPDataError) and error.code >= 400:
                raise _refused("the message", error) from None
            why = f"The mail server did not confirm the message. {MAYBE_DELIVERED}"
            raise NotSent(why, is_final=True) from None


def _why_not_connected(error: BaseException) -> str:
    match error:
        case TimeoutError():
            return "The mail server did not answer in time."
        case aiosmtplib.SMTPAuthenticationError():
            return f"The mail server refused the user name and password ({_code(error)})."
        case SMTPResponseException():
            return f"The mail server refused the connection ({_code(error)})."
    for cause in (error, error.__cause__):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"The mail server's certificate is not trusted: {cause.verify_message}."
        if isinstance(cause, ssl.SSLError):
            return "TLS failed. Check COUNTERMAND_SMTP_SECURITY and the port."
    if isinstance(error, OSError):
        return "The mail server could not be reached."
    return f"The mail server cannot be used: {error}"  # It lacks STARTTLS or AUTH.


def _refused(what: str, reply: SMTPResponseException) -> NotSent:
    return NotSent(f"The mail server refused {what} ({_code(reply)}).", is_final=reply.code >= 500)


def _code(reply: SMTPResponseException) -> str:
    """Without the reply's text, which often quotes the address."""
    status = _STATUS.match(reply.message)
    return f"{reply.code} {status[0]}" if status else str(reply.code)
