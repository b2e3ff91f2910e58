"""Read any number of blobs, of any size, in bounded memory."""

from collections.abc import Iterator, Sequence
from functools import partial

from relay.errors import GitError
from relay.secrets import Content
from relay.workspace.files import MEGABYTE
from relay.workspace.repo import Repo

_BATCH_COUNT = 1000
_BATCH_BYTES = 4 * MEGABYTE


def contents(repo: Repo, blobs: Sequence[str]) -> Iterator[Content]:
    """Each blob's content, in order. Small ones share a git process; a large one is streamed."""
    for batch in _batches(repo, blobs):
        small = [blob for blob, size in batch if size <= _BATCH_BYTES]
        loaded = dict(zip(small, repo.blobs(small), strict=True))
        for blob, _ in batch:
            yield partial(iter, [loaded[blob]]) if blob in loaded else streamed(repo, blob)


def streamed(repo: Repo, blob: str) -> Content:
    """A blob's content. git starts only when it is read."""

    def chunks() -> Iterator[bytes]:
        with repo.stream("cat-file", "blob", blob) as output:
            while chunk := output.read(MEGABYTE):
                yield chunk

    return chunks


def _batches(repo: Repo, blobs: Sequence[str]) -> Iterator[list[tuple[str, int]]]:
    """Blobs with their sizes, in groups whose small members fit in memory together."""
    for start in range(0, len(blobs), _BATCH_COUNT):
        batch: list[tuple[str, int]] = []
        batch_bytes = 0
        for blob, size in _sizes(repo, blobs[start : start + _BATCH_COUNT]):
            loaded_bytes = size if size <= _BATCH_BYTES else 0
            if batch_bytes + loaded_bytes > _BATCH_BYTES:
                yield batch
                batch, batch_bytes = [], 0
            batch.append((blob, size))
            batch_bytes += loaded_bytes
        yield batch


def _sizes(repo: Repo, blobs: Sequence[str]) -> Iterator[tuple[str, int]]:
    listing = repo.text("cat-file", "--batch-check", stdin="\n".join([*blobs, ""]).encode())
    for blob, row in zip(blobs, listing.split("\n"), strict=True):
        size = row.rpartition(" ")[2]
        if not size.isdigit():
            raise GitError(
                f"git cannot read the object {blob}, so it cannot be scanned for secrets.",
                "Run `git fsck`, and fetch or restore what it reports as missing.",
            )
        yield blob, int(size)
