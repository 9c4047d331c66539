"""The secret keys, which sign and encrypt. No database or backup holds them.

They come from a setting, or else from a file in the data folder that is made when first needed.
The first one encrypts, any of them decrypts, and all of them sign.
"""

import base64
import secrets
from collections.abc import Collection, Sequence
from contextlib import suppress

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from countermand.adapters.private_files import write_privately
from countermand.adapters.settings import SECRET_KEY, Settings
from countermand.domain.refusals import Reason, Refusal

KEY_FILE = "secret-keys"
_ENCRYPTED = "encrypted:"
_PUBLIC = "ed25519:"
_NONCE_BYTES = 12
_SAME_KEYS = (
    f"The operator can give every node the same COUNTERMAND_SECRET_KEYS or {KEY_FILE} file."
)


class KeyProblem(Refusal):
    def __init__(self, message: str, hint: str = _SAME_KEYS) -> None:
        super().__init__(Reason.UNAVAILABLE, message, hint)


class Key:
    def __init__(self, secret: str) -> None:
        def derived(purpose: bytes) -> bytes:
            return HKDF(SHA256(), 32, salt=None, info=purpose).derive(bytes.fromhex(secret))

        self.secret = secret
        self.cipher = AESGCM(derived(b"countermand encryption"))
        self._signer = Ed25519PrivateKey.from_private_bytes(derived(b"countermand signing"))
        self.public = _PUBLIC + self._signer.public_key().public_bytes_raw().hex()

    def sign(self, message: bytes) -> str:
        return self._signer.sign(message).hex()


def is_signed_by(public: str, signature: str, message: bytes) -> bool:
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public.removeprefix(_PUBLIC)))
        key.verify(bytes.fromhex(signature), message)
    except (InvalidSignature, ValueError):
        return False
    return True


class Keys:
    def __init__(self, settings: Settings) -> None:
        self.file = None if settings.secret_keys else settings.data / KEY_FILE
        self.of_the_store: Collection[str] = ()
        """The public keys of the store's newest checkpoint. A node must share one of them."""
        self._held = [Key(key.get_secret_value()) for key in settings.secret_keys]
        self.reload()

    @property
    def public(self) -> list[str]:
        return [key.public for key in self._held]

    def sign(self, message: bytes) -> list[str]:
        self.reload()
        return [key.sign(message) for key in self.usable()]

    def encrypt(self, text: str, purpose: str) -> str:
        """It decrypts only for the same purpose, which should name whatever it belongs to."""
        nonce = secrets.token_bytes(_NONCE_BYTES)
        sealed = self.usable()[0].cipher.encrypt(nonce, text.encode(), purpose.encode())
        return _ENCRYPTED + base64.b64encode(nonce + sealed).decode()

    def decrypt(self, encrypted: str, purpose: str) -> str:
        for key in self._held:
            with suppress(InvalidTag, ValueError):
                packed = base64.b64decode(encrypted.removeprefix(_ENCRYPTED))
                nonce, sealed = packed[:_NONCE_BYTES], packed[_NONCE_BYTES:]
                return key.cipher.decrypt(nonce, sealed, purpose.encode()).decode()
        raise KeyProblem(
            "A stored secret is damaged, or was encrypted with a key that is not here."
        )

    def usable(self) -> Sequence[Key]:
        """Makes the first key of a new store. A lost one is never replaced in silence."""
        if self.of_the_store and not set(self.public) & set(self.of_the_store):
            hint = f"{_SAME_KEYS} If it is lost, `countermand log accept` takes on another."
            raise KeyProblem("This node does not have the store's secret key.", hint)
        if not self._held:
            with suppress(FileExistsError):  # Another process came first, and its key counts.
                self._add(replaces=False)
            self.reload()
        return self._held

    def rotate(self) -> None:
        """Puts a new key before the others."""
        self.usable()
        self._add(replaces=True)
        self.reload()

    def reload(self) -> None:
        if self.file is None or not self.file.exists():
            return
        found = self.file.read_text("ascii", errors="replace").split()
        if not (found and all(map(SECRET_KEY.fullmatch, found))):
            problem = f"The file {KEY_FILE} should hold keys of 64 hexadecimal digits, one a line."
            raise KeyProblem(problem, "The operator can put a copy of it back in the data folder.")
        self._held = [Key(secret) for secret in found]

    def _add(self, *, replaces: bool) -> None:
        if self.file is None:
            hint = "Put a new one, from `openssl rand -hex 32`, before the others there."
            raise KeyProblem("The keys come from COUNTERMAND_SECRET_KEYS.", hint)
        lines = [secrets.token_hex(32), *(key.secret for key in self._held), ""]
        write_privately(self.file, "\n".join(lines).encode(), replaces=replaces)
