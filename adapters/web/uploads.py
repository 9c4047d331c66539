"""Files that people upload. The form carries one from step to step, so any node can go on."""

import asyncio
import zlib
from base64 import b64decode, b64encode
from http import HTTPStatus
from typing import NamedTuple, Self

from litestar.datastructures import UploadFile
from litestar.exceptions import ClientException

from countermand.adapters.web.forms import AnyRequest
from countermand.domain.access.authorization import Parameters
from countermand.domain.changes.importing.problems import too_large
from countermand.domain.refusals import Refusal, invalid

MAX_UPLOAD_BYTES = 25_000_000
MAX_PACKED_BYTES = MAX_UPLOAD_BYTES * 7 // 5


class Upload(NamedTuple):
    name: str
    content: bytes

    async def packed(self) -> str:
        return b64encode(await asyncio.to_thread(zlib.compress, self.content, 1)).decode()

    @classmethod
    async def unpacked(cls, name: str, packed: str) -> Self:
        """Stops one byte past the limit, however much the text would unpack to."""
        stream = zlib.decompressobj()
        try:
            content = await asyncio.to_thread(
                stream.decompress, b64decode(packed), MAX_UPLOAD_BYTES + 1
            )
        except (ValueError, zlib.error):
            raise _not_whole() from None
        if not stream.eof and len(content) <= MAX_UPLOAD_BYTES:
            raise _not_whole()
        return cls(name, content)


async def form_with_upload(request: AnyRequest) -> tuple[Parameters, Upload | None]:
    try:
        form = await request.form()
    except ClientException as error:
        if error.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            raise too_large(MAX_UPLOAD_BYTES, "bytes") from None
        raise _not_whole() from None
    values: dict[str, list[str]] = {}
    upload = None
    for name, value in form.multi_items():
        if isinstance(value, UploadFile):
            upload = Upload(value.filename, await value.read())
        elif isinstance(value, str):
            values.setdefault(name, []).append(value)
    return Parameters(values), upload


def _not_whole() -> Refusal:
    return invalid("file", "did not arrive whole")
