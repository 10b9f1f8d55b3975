"""Zip archives, as workbooks and Inspect logs are."""

import struct
from pathlib import Path
from zipfile import BadZipFile, ZipFile, ZipInfo

from reliability.core.errors import ReliabilityError

_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")


def open_archive(path: Path, kind: str, most: int) -> ZipFile:
    """Refuses one that would unpack to more than `most` bytes, before unpacking anything."""
    try:
        archive = ZipFile(path)
    except BadZipFile:
        raise ReliabilityError(
            f"{path} is not {kind}: it is damaged, password-protected or in another format. Save "
            "or export it again."
        ) from None
    if (size := sum(member.file_size for member in archive.infolist())) > most:
        archive.close()
        raise ReliabilityError(
            f"{path} would unpack to {size / 1e6:,.0f} MB, and the limit is {most / 1e6:,.0f} MB. "
            "Split it, or save the labels alone as CSV or Parquet."
        )
    return archive


def read_member(path: Path, archive: ZipFile, member: ZipInfo) -> bytes:
    """A member's bytes, never more than it declares."""
    import zlib

    import zstandard

    try:
        if member.compress_type != _ZSTANDARD:
            return archive.read(member)
        # zipfile reads Zstandard only from Python 3.14.
        with path.open("rb") as file:
            file.seek(member.header_offset)
            file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), 1)
            packed = file.read(member.compress_size)
        stream = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
        if zlib.crc32(data := stream.read(member.file_size)) != member.CRC:
            raise BadZipFile("wrong checksum")
        return data
    except (BadZipFile, RuntimeError, EOFError, struct.error, zlib.error, zstandard.ZstdError) as e:
        raise ReliabilityError(
            f"{path}: {member.filename} cannot be unpacked ({e}). Export the file again."
        ) from None
