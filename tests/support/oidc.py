"""The `oidc-provider-mock` provider on loopback, with PKCE enforced and faults on request."""

import threading
from contextlib import contextmanager

import flask
import oidc_provider_mock
from joserfc import jwt
from joserfc.jwk import RSAKey
from werkzeug.serving import make_server

from tests.support.assistant import http_client
from tests.support.oauth import challenge_for, query_of


class Provider:
    def __init__(self):
        self.app = oidc_provider_mock.app(require_client_registration=True, require_nonce=True)
        self.app.before_request(self._check_verifier)
        self.app.after_request(self._alter)
        self._challenges = {}
        self.behave()

    def behave(self, *, token=None, key=None, metadata=None, userinfo=None, status=None):
        """Overrides for the ID token's claims, its key, and the other answers."""
        self._token, self._key, self._status = token, key, status
        self._documents = {"openid-configuration": metadata, "userinfo": userinfo}

    def register(self, *redirect_uris):
        """Returns the settings that reach it."""
        client = self.http.post("/oauth2/clients", json={"redirect_uris": redirect_uris}).json()
        return {
            "issuer": self.issuer,
            "client_id": client["client_id"],
            "client_secret": client["client_secret"],
            "label": "Acme ID",
        }

    def know(self, subject, email, **claims):
        claims = {"email": email, "email_verified": True} | claims
        self.http.put(f"/users/{subject}", json=claims).raise_for_status()

    def answer(self, url, subject):
        """Signs in at its form, and returns where it sends the browser. With no subject, denies."""
        form = {"sub": subject} if subject else {"action": "deny"}
        return self.http.post(url, data=form).headers["location"]

    def _check_verifier(self):
        form = flask.request.form
        if flask.request.path == "/oauth2/token":
            challenge = challenge_for(form["code_verifier"])
            if self._challenges.get(form["code"]) != (challenge, "S256"):
                return {"error": "invalid_grant"}, 400
        return None

    def _alter(self, response):
        request = flask.request
        if code := query_of(response.headers.get("location", "")).get("code"):
            asked = request.args
            self._challenges[code] = asked["code_challenge"], asked["code_challenge_method"]
        if self._status:
            return flask.Response("Away.", self._status)
        if changed := self._documents.get(request.path.rpartition("/")[2]):
            return flask.jsonify(response.json | changed)
        if request.path == "/oauth2/token" and (self._token or self._key):
            return flask.jsonify(response.json | {"id_token": self._resigned(response.json)})
        return response

    def _resigned(self, answer):
        own = RSAKey.import_key(flask.g.oidc_provider_mock_storage.jwk.as_dict(is_private=True))
        token = jwt.decode(answer["id_token"], own)
        claims = {k: v for k, v in (token.claims | (self._token or {})).items() if v is not None}
        return jwt.encode(token.header, claims, self._key or own)


@contextmanager
def oidc_provider():
    provider = Provider()
    server = make_server("127.0.0.1", 0, provider.app, threaded=True)
    provider.issuer = f"http://127.0.0.1:{server.server_port}"
    provider.http = http_client(base_url=provider.issuer)
    thread = threading.Thread(target=server.serve_forever, args=[0.05])
    thread.start()
    try:
        yield provider
    finally:
        server.shutdown()
        thread.join()
        server.server_close()
