"""From consent to tokens: issuing a code, redeeming it, refreshing and revoking."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from msgspec import Struct

from countermand.application.access.clients import registered_client
from countermand.application.access.connections import (
    check_approval,
    open_connection,
    record_access_token,
)
from countermand.application.connector import Connector
from countermand.application.engine import Engine, Transaction, new_secret
from countermand.domain.access import clients, codes, connections, tokens, users
from countermand.domain.access.authorization import AuthorizationRequest
from countermand.domain.access.clients import ClientFirstUsed, client_stream
from countermand.domain.access.codes import CodeRedeemed, ConsentGiven, code_stream
from countermand.domain.access.connections import Approval, Connection, Consent
from countermand.domain.access.oauth_errors import OAuthError, invalid_grant
from countermand.domain.access.tokens import (
    ACCESS_TOKEN_LIFETIME,
    REFRESH_TOKEN_LIFETIME,
    AccessTokenRevoked,
    RefreshTokenIssued,
    RefreshTokenRotated,
    access_token_stream,
    refresh_token_stream,
)
from countermand.domain.access.users import User
from countermand.domain.events import Actor
from countermand.domain.refusals import Reason, Refusal


class Tokens(Struct, frozen=True, omit_defaults=True):
    """RFC 6749 §5.1."""

    access_token: str
    token_type: Literal["Bearer"]
    expires_in: int
    scope: str
    refresh_token: str | None = None


@dataclass(frozen=True)
class Grants:
    engine: Engine
    connector: Connector
    refresh_grace: timedelta

    async def approve(
        self, user: User, request: AuthorizationRequest, workspace: str, consent: Consent
    ) -> str:
        """Records the person's consent, and returns the code that stands for it."""
        code = new_secret(f"{self.connector.name}_code_")
        callback = request.callback
        approval = Approval(
            user.id, workspace, callback.app, consent.narrowed_to(Consent(request.asks_to_write))
        )
        given = ConsentGiven(
            approval,
            callback.client.id,
            callback.redirect_uri,
            request.code_challenge,
            request.offline,
            user.password_number,
        )

        def decide(transaction: Transaction) -> None:
            check_approval(transaction, self.connector, approval)
            transaction.record(code_stream(code), [given])

        actor = Actor(
            approval.app.name, user.id, connector=self.connector.name, workspace=workspace
        )
        await self.engine.transact(actor, decide)
        return code

    async def redeem(
        self, client_id: str, code: str, redirect_uri: str | None, verifier: str
    ) -> Tokens:
        stream = code_stream(code)

        def decide(transaction: Transaction) -> Tokens | OAuthError:
            found = transaction.load(stream, codes.evolve)
            found = found if found and found.connector == self.connector.name else None
            if found and found.connection:  # RFC 6749 §4.1.2, whoever presents it.
                self._end(transaction, found.connection, "Its authorization code was used twice.")
                return invalid_grant("The code was already used, so its tokens are revoked.")
            self._check_client(transaction, client_id)
            if found is None:
                raise invalid_grant("There is no such code.")
            codes.check_redemption(found, client_id, redirect_uri, verifier, transaction.now)
            connection = self._connect(transaction, found.given)
            transaction.record(stream, [CodeRedeemed(connection)])
            may_write = found.given.approval.consent.may_write
            return self._issue(
                transaction, connection, may_write, client_id if found.given.offline else None
            )

        return await self._grant(stream, decide)

    async def refresh(self, client_id: str, refresh_token: str) -> Tokens:
        stream = refresh_token_stream(refresh_token)

        def decide(transaction: Transaction) -> Tokens | OAuthError:
            token = transaction.load(stream, tokens.evolve_refresh)
            connection = self._live(transaction, token.issued.connection) if token else None
            if token is None or connection is None:
                self._check_client(transaction, client_id)
                raise invalid_grant("The refresh token is unknown or revoked.")
            is_used = any(last.version > 1 for last in transaction.latest(token.successors))
            if tokens.is_replay(token, client_id, is_used, transaction.now, self.refresh_grace):
                self._end(transaction, connection.id, "A rotated refresh token was used again.")
                return invalid_grant(
                    "The refresh token was already used, so its family is revoked."
                )
            self._check_client(transaction, client_id)
            if client_id != token.issued.client_id:  # RFC 6749 §6
                raise invalid_grant("The refresh token was issued to another client.")
            if token.first_rotated_at is None and transaction.now >= token.issued.expires_at:
                raise invalid_grant("The refresh token has lapsed.")
            issued = self._issue(transaction, connection.id, token.issued.may_write, client_id)
            successor = refresh_token_stream(issued.refresh_token or "")
            transaction.record(stream, [RefreshTokenRotated(connection.id, successor)])
            return issued

        return await self._grant(stream, decide)

    async def revoke(self, token: str) -> None:
        """A refresh token takes its connection with it. An unknown token is no error (RFC 7009)."""

        def decide(transaction: Transaction) -> None:
            if refresh := transaction.load(refresh_token_stream(token), tokens.evolve_refresh):
                self._end(transaction, refresh.issued.connection, "The app revoked its token.")
            stream = access_token_stream(token)
            access = transaction.load(stream, tokens.evolve_access)
            if access and self._live(transaction, access.connection):
                transaction.record(stream, [AccessTokenRevoked(access.connection)])
                # A refresh token would outlast it, so this was the connection's only token.
                if (
                    access.expires_at
                    in transaction.view.access.expiries([access.connection]).values()
                ):
                    self._end(transaction, access.connection, "The app revoked its token.")

        await self.engine.transact(Actor("a client"), decide)

    async def _grant(
        self, stream: str, decide: Callable[[Transaction], Tokens | OAuthError]
    ) -> Tokens:
        """An error that is returned, not raised, commits its revocation before it is reported."""
        outcome = await self.engine.transact(Actor("a client"), decide, turn=stream)
        if isinstance(outcome, OAuthError):
            raise outcome
        return outcome

    def _check_client(self, transaction: Transaction, client_id: str) -> None:
        """A described client was checked at consent; its code or token names it from then on."""
        if not clients.is_document_url(client_id):
            registered_client(self.connector, client_id, transaction.view, transaction.now)

    def _connect(self, transaction: Transaction, given: ConsentGiven) -> str:
        approval = given.approval
        user = transaction.load(approval.user, users.evolve)
        if user is None or user.password_number != given.password_number:
            raise invalid_grant("The person's password has changed since they approved.")
        try:
            connection = open_connection(transaction, self.connector, approval)
        except Refusal as refusal:
            if refusal.reason is not Reason.WORKSPACE_NOT_FOUND:
                raise
            raise invalid_grant("The person has left the workspace since they approved.") from None
        transaction.actor = Actor(
            approval.app.name, user.id, connection, self.connector.name, approval.workspace
        )
        stream = client_stream(given.client_id)
        if (client := transaction.load(stream, clients.evolve)) and client.lapses_at:
            transaction.record(stream, [ClientFirstUsed()])
        return connection

    def _issue(
        self, transaction: Transaction, connection: str, may_write: bool, refreshed_by: str | None
    ) -> Tokens:
        lifetime = ACCESS_TOKEN_LIFETIME
        access_token = record_access_token(
            transaction, self.connector, connection, may_write, lifetime
        )
        refresh_token = None
        if refreshed_by:
            refresh_token = new_secret(f"{self.connector.name}_rt_")
            expires_at = transaction.now + REFRESH_TOKEN_LIFETIME
            issued = RefreshTokenIssued(connection, refreshed_by, may_write, expires_at)
            transaction.record(refresh_token_stream(refresh_token), [issued])
        granted = zip(self.connector.scopes, (True, may_write, refreshed_by), strict=True)
        scope = " ".join(name for name, is_granted in granted if is_granted)
        return Tokens(access_token, "Bearer", int(lifetime.total_seconds()), scope, refresh_token)

    def _live(self, transaction: Transaction, connection_id: str) -> Connection | None:
        """The connection, if it is this connector's and has not ended. What follows is its act."""
        connection = transaction.load(connection_id, connections.evolve)
        if connection is None or connection.ended or connection.connector != self.connector.name:
            return None
        transaction.actor = connection.actor(connection.workspace)
        return connection

    def _end(self, transaction: Transaction, connection_id: str, why: str) -> None:
        if connection := self._live(transaction, connection_id):
            transaction.record(connection.id, connections.end(connection, why))
