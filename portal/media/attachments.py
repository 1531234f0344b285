"""The files that come with the rows, and finding the one that a cell names."""

import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO

from portal.campaigns import archives
from portal.campaigns.columns import column_key
from portal.campaigns.streams import size_of, window
from portal.errors import Refused
from portal.names import printable

MAX_FILES = 100_000
MAX_TOTAL_BYTES = 20 * 1024**3
# Pictures and sound hardly pack at all. Below this size, any ratio is harmless.
MAX_PACKING, _ANY_PACKING_BYTES = 100, 100 * 1024**2
_LITTER = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini"}


@dataclass(frozen=True, eq=False)
class Attachment:
    """Its name is only ever compared with cells: nothing is written to a disk by it."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]

    @classmethod
    def of_stream(cls, name: str, stream: IO[bytes]) -> "Attachment":
        return cls(name, size_of(stream), partial(window, stream))


def quoted(name: str) -> str:
    return f"“{printable(name[-120:])}”"


def path_key(name: str) -> str:
    """A path as any system would have written it."""
    parts = column_key(name).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", "..", "file:"))


def endings_of(key: str) -> list[str]:
    """`a/b.jpg` and then `b.jpg`."""
    parts = key.split("/")[-20:]
    return ["/".join(parts[start:]) for start in range(len(parts))]


class Library:
    """Loose files and those in archives, by every path that may mean them."""

    def __init__(
        self, attachments: Iterable[Attachment], keep_open: Callable[[IO[bytes]], IO[bytes]]
    ) -> None:
        self.files: list[Attachment] = []
        self._by_path: dict[str, list[Attachment]] = defaultdict(list)
        self._by_ending: dict[str, list[Attachment]] = defaultdict(list)
        total = 0
        for file in (one for given in attachments for one in _unpacked(given, keep_open)):
            key = path_key(file.name)
            if _LITTER.intersection(key.split("/")) or key.rpartition("/")[2].startswith("._"):
                continue
            self.files.append(file)
            if len(self.files) > MAX_FILES:
                raise Refused(
                    f"There are more media files than the limit of {MAX_FILES:,}. Split the rows.", "media"
                )
            if (total := total + file.size) > MAX_TOTAL_BYTES:
                raise Refused(f"The media come to more than the limit of {MAX_TOTAL_BYTES:,} bytes.", "media")
            self._by_path[key].append(file)
            for ending in endings_of(key):
                self._by_ending[ending].append(file)

    def meant_by(self, key: str) -> list[Attachment]:
        """The file with that path; else those whose paths end in it; else the one whose path it ends in."""
        if found := self._by_path.get(key) or self._by_ending.get(key):
            return found
        return next(filter(None, map(self._by_path.get, endings_of(key))), [])


def _unpacked(given: Attachment, keep_open: Callable[[IO[bytes]], IO[bytes]]) -> Iterator[Attachment]:
    if not given.name.lower().endswith(".zip"):
        yield given
        return
    try:
        archive = zipfile.ZipFile(keep_open(given.open()))
    except archives.DAMAGE:
        raise Refused(f"{quoted(given.name)} is damaged, incomplete or not a ZIP archive.", "media") from None
    members = [member for member in archive.infolist() if member.filename[-1:] not in ("", "/", "\\")]
    if sum(member.file_size for member in members) > max(_ANY_PACKING_BYTES, MAX_PACKING * given.size):
        raise Refused(
            f"{quoted(given.name)} unpacks to more than the limit of {MAX_PACKING} times its size.", "media"
        )
    for member in members:
        if problem := archives.obstacle(member):
            raise Refused(f"{quoted(given.name)} {problem}. Pack the files again.", "media")
        yield Attachment(_name_of(member), member.file_size, partial(archive.open, member))


def _name_of(member: zipfile.ZipInfo) -> str:
    # macOS writes UTF-8 without saying so, and `zipfile` then takes it for the DOS code page.
    try:
        return member.filename if member.flag_bits & 0x800 else member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename
