"""Writing files so that a failure loses nothing."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from energy_repset.core.errors import RepSetError
from energy_repset.storage.drafts import drafting

PathLike = str | os.PathLike[str]


class FileInTheWayError(RepSetError, FileExistsError):
    """A file would have been overwritten unasked."""


def refuse_existing(path: PathLike, overwrite: bool = False) -> None:
    """Raise if writing to `path` would replace something unasked."""
    if Path(path).exists() and not Path(path).is_file():
        raise FileInTheWayError(f"{path} is a folder, a device or a pipe. Give the name of a file.")
    if Path(path).exists() and not overwrite:
        raise FileInTheWayError(f"{path} exists. Choose another name, or pass overwrite=True.")


@contextmanager
def writing(path: PathLike, overwrite: bool = False) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` once the block has ended without an error."""
    with writing_all([Path(path)], overwrite) as (draft,):
        yield draft


@contextmanager
def writing_all(
    paths: Sequence[Path], overwrite: bool = False, stale: Iterable[Path] = ()
) -> Iterator[list[Path]]:
    """Yield a temporary path for each of `paths`. None is written unless the block succeeds.

    Args:
        paths: Where the files go. One that is replaced keeps its mode, and a link is followed.
        overwrite: Whether to replace and remove files.
        stale: Files that would contradict the new ones, and are removed if they exist.
    """
    removed = [path for path in stale if path.is_file() and path not in paths]
    for path in (*paths, *removed):
        refuse_existing(path, overwrite)
    targets = [path.resolve() for path in paths]
    with ExitStack() as stack:
        folders = {p: stack.enter_context(drafting(p)) for p in {t.parent for t in targets}}
        drafts = [folders[target.parent] / target.name for target in targets]
        yield drafts
        for path in removed:
            path.unlink(missing_ok=True)
        for draft, target in zip(drafts, targets, strict=True):
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
