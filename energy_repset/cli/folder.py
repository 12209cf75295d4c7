"""Moving the files of a run into a folder that may hold its inputs, or an earlier run."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from energy_repset.core.errors import ConfigError
from energy_repset.storage.atomic import refuse_existing, writing_all

CHECKSUMS = "files.sha256"


def check_writable(folder: Path) -> None:
    """Raise unless the folder can be made and written."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise ConfigError(f"{nearest} is not a folder that you can write. Choose another.")


def check_file(out: Path | None, overwrite: bool, *inputs: Path | None) -> None:
    """Refuse now an output file that could not be written after the work."""
    if out:
        protect([path for path in inputs if path], [out])
        refuse_existing(out, overwrite)
        check_writable(out.parent)


def protect(inputs: Sequence[Path], outputs: Iterable[Path]) -> None:
    """Raise if an output would replace an input, under whatever name."""
    for path in outputs:
        if _is_input(path, inputs):
            raise ConfigError(f"{path} is an input, which is never replaced. Write elsewhere.")


def files_in(path: Path) -> list[Path]:
    """The files in a folder and below it, or the file itself."""
    return sorted(each for each in (path, *path.rglob("*")) if each.is_file())


def publish(
    draft: Path, folder: Path, overwrite: bool, inputs: Sequence[Path], outdated: Iterable[Path]
) -> None:
    """Move all files of a draft into a folder or none, and remove those of an earlier run.

    Checksums tell which files an earlier run wrote and nobody has changed since. Apart from
    those, only the `outdated` files go.
    """
    lines = [f"{_checksum(p)}  {p.relative_to(draft).as_posix()}\n" for p in files_in(draft)]
    (draft / CHECKSUMS).write_text("".join(lines), encoding="utf-8")
    sources = files_in(draft)
    paths = [folder / source.relative_to(draft) for source in sources]
    protect(inputs, paths)
    stale = [path for path in (*_written_earlier(folder), *outdated) if not _is_input(path, inputs)]
    with writing_all(paths, overwrite, stale) as places:
        for source, place in zip(sources, places, strict=True):
            shutil.move(source, place)
    for subfolder in {path.parent for path in stale} - {folder}:
        with suppress(OSError):  # it holds other files
            subfolder.rmdir()


def _written_earlier(folder: Path) -> list[Path]:
    if not (folder / CHECKSUMS).is_file():
        return []
    lines = (folder / CHECKSUMS).read_text(encoding="utf-8", errors="replace").splitlines()
    listed = {folder / name: checksum for checksum, _, name in (s.partition("  ") for s in lines)}
    return [
        path
        for path, checksum in listed.items()
        if path.is_file()
        and path.resolve().is_relative_to(folder.resolve())
        and _checksum(path) == checksum
    ]


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_input(path: Path, inputs: Sequence[Path]) -> bool:
    """Whether a file is one of the inputs, or lies in a folder that is."""
    places = (path, *path.resolve().parents) if path.is_file() else ()
    return any(given.exists() and place.samefile(given) for place in places for given in inputs)
