"""Files that people have uploaded, held while they settle how each is to be read."""

from datetime import datetime, timedelta
from http import HTTPStatus
from typing import NamedTuple

from litestar.datastructures import UploadFile
from litestar.exceptions import ClientException

from countermand.adapters.web.forms import AnyRequest
from countermand.application.engine import new_secret
from countermand.application.ports import Clock
from countermand.domain.access.authorization import Parameters
from countermand.domain.changes.importing.problems import too_large
from countermand.domain.refusals import invalid, not_found

MAX_UPLOAD_BYTES = 25_000_000
MAX_UPLOADS_HELD = 4
UPLOAD_LIFETIME = timedelta(minutes=30)


class Upload(NamedTuple):
    name: str
    content: bytes


async def form_with_upload(request: AnyRequest) -> tuple[Parameters, Upload | None]:
    try:
        form = await request.form()
    except ClientException as error:
        if error.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            raise too_large(MAX_UPLOAD_BYTES, "bytes") from None
        raise invalid("file", "did not arrive whole") from None
    values: dict[str, list[str]] = {}
    upload = None
    for name, value in form.multi_items():
        if isinstance(value, UploadFile):
            upload = Upload(value.filename, await value.read())
        elif isinstance(value, str):
            values.setdefault(name, []).append(value)
    return Parameters(values), upload


class _Held(NamedTuple):
    key: str
    upload: Upload
    until: datetime


class Uploads:
    """In memory, so that a skipped column is not kept on disk. Each person has at most one."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._held: dict[str, _Held] = {}

    def keep(self, user: str, upload: Upload) -> str:
        self.drop(user)
        key, now = new_secret(""), self._clock()
        self._held[user] = _Held(key, upload, now + UPLOAD_LIFETIME)
        fresh = [(who, held) for who, held in self._held.items() if held.until > now]
        self._held = dict(fresh[-MAX_UPLOADS_HELD:])
        return key

    def get(self, user: str, key: str | None) -> Upload:
        held = self._held.get(user)
        if held is None or held.key != key or held.until <= self._clock():
            raise not_found("upload any more", "Choose the file again.")
        return held.upload

    def drop(self, user: str) -> None:
        self._held.pop(user, None)
