"""Gets a lab's data files: from a folder that was named, from one nearby, or by download."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.errors import UserError
from grader.labs.recipe import MAX_BYTES, DataFile, Recipe, is_stand_in

# pooch waits 1, 2 and 3 seconds before these, which outlasts a dropped connection or a busy server.
_RETRIES = 3
# How long a server may stay silent. With the retries, a dead one costs a minute and a half.
_TIMEOUT_SECONDS = 20


@dataclass(frozen=True)
class Source:
    # Each file's bytes, possibly gzipped, by the first of its names.
    files: dict[str, bytes]
    folder: Path | None = None

    @property
    def stand_in(self) -> bool:
        return is_stand_in(self.files)


def obtain(recipe: Recipe, named: Path | None, nearby: Sequence[Path], downloads: Path) -> Source:
    if not recipe.files:
        if named:
            raise UserError("This lab has no data files, so leave out --data.")
        return Source({})
    if named:
        if not named.is_dir():
            raise UserError(f"--data {named} is not a folder. {_advice(recipe)}")
        if not data_files(recipe, named) and data_files(recipe, named / "data"):
            return _read(recipe, named / "data")
        return _read(recipe, named)
    for folder in nearby:
        if data_files(recipe, folder):
            if (source := _read(recipe, folder)).stand_in:
                raise UserError(
                    f"{folder} holds stand-in data, which is not for real grades. {_advice(recipe)}\n"
                    f"To use the stand-in all the same, pass --data {folder}"
                )
            return source
    return Source({file.names[0]: _download(recipe, file, downloads) for file in recipe.files}, downloads)


def data_files(recipe: Recipe, folder: Path) -> list[Path]:
    """The lab's data files that are in this folder."""
    known = (*recipe.files, *recipe.other_files)
    return [path for file in known if folder.is_dir() and (path := _find(file, folder))]


def _find(file: DataFile, folder: Path) -> Path | None:
    present = {path.name.casefold(): path for path in sorted(folder.iterdir()) if path.is_file()}
    names = [f"{name}{end}".casefold() for name in file.names for end in (".gz", "")]
    names += [name.removesuffix(".gz") for name in names]
    return next((present[name] for name in names if name in present), None)


def _format_in(recipe: Recipe, folder: Path) -> tuple[DataFile, ...]:
    """The set of files that is complete in this folder. If neither is, the main set."""
    for files in (recipe.files, recipe.other_files):
        if files and all(_find(file, folder) for file in files):
            return files
    return recipe.files


def _read(recipe: Recipe, folder: Path) -> Source:
    files = {}
    for file in _format_in(recipe, folder):
        if (path := _find(file, folder)) is None:
            raise UserError(f"{folder} has no {file.names[0]}. {_advice(recipe)}")
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB.")
        files[file.names[0]] = path.read_bytes()
    return Source(files, folder)


def _download(recipe: Recipe, file: DataFile, folder: Path) -> bytes:
    if not file.url:
        raise UserError(f"The lab's data was not found. {_advice(recipe)}")
    import pooch

    pooch.get_logger().setLevel("ERROR")
    name = f"{file.checksum.rpartition(':')[2][:16]}-{file.names[0]}"
    store = pooch.Pooch(
        folder, base_url="", registry={name: file.checksum}, urls={name: file.url}, retry_if_failed=_RETRIES
    )
    try:
        path = store.fetch(name, downloader=pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS))
    except (OSError, ValueError) as error:
        # The errors of requests are OSErrors; pooch's own is about the checksum.
        why = type(error).__name__ if isinstance(error, OSError) else "it does not match its checksum"
        raise UserError(
            f"The lab's data was not found, and {file.url} could not be downloaded ({why}). {_advice(recipe)}"
        ) from error
    return Path(path).read_bytes()


def _advice(recipe: Recipe) -> str:
    lines = [
        f"  {' or '.join(file.names)}" + (f"\n    from {file.url}" if file.url else "")
        for file in recipe.files
    ]
    if recipe.other_files:
        lines += ["or else:", *(f"  {' or '.join(file.names)}" for file in recipe.other_files)]
    return "\n".join(["Put these files, with or without .gz, in a folder and pass it as --data:", *lines])
