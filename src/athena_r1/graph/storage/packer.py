"""How values become the bytes of a row."""

from typing import Any

import zstandard
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from athena_r1.core.errors import StorageError

_COMPRESSED = "zstd+"


class Packer(JsonPlusSerializer):
    """LangGraph's serializer, compressed and behind `padding` zeros.

    SQLite zeroes what it deletes, but not the copies that it left when it moved a row to another
    page. It moves only the start of a row, up to one page. So a page of padding keeps text out of
    every copy, and a delete need not rewrite the file.
    """

    def __init__(self, padding: int = 0) -> None:
        super().__init__()
        self.padding = bytes(padding)

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        return self.compressed(*super().dumps_typed(obj))

    def compressed(self, kind: str, data: bytes) -> tuple[str, bytes]:
        return (_COMPRESSED + kind, self.pack(data)) if len(data) > 1 else (kind, data)

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        kind, body = data
        if kind.startswith(_COMPRESSED):
            kind, body = kind.removeprefix(_COMPRESSED), self.unpack(body)
        return super().loads_typed((kind, body))

    def pack(self, data: bytes, shared: bytes = b"", level: int = 1) -> bytes:
        """What stands in `shared` is stored as a reference, so unpacking needs the same bytes."""
        compressor = zstandard.ZstdCompressor(level, _dictionary(shared), write_checksum=True)
        return self.padding + compressor.compress(data)

    def unpack(self, body: bytes, shared: bytes = b"") -> bytes:
        try:
            return zstandard.ZstdDecompressor(_dictionary(shared)).decompress(body.lstrip(b"\0"))
        except zstandard.ZstdError as error:
            raise StorageError(
                f"This thread is damaged in its database ({error}). Restore a backup, or delete it."
            ) from error


def _dictionary(shared: bytes) -> zstandard.ZstdCompressionDict | None:
    if not shared:
        return None
    return zstandard.ZstdCompressionDict(shared, zstandard.DICT_TYPE_RAWCONTENT)
