"""The captions of a folder's images: from a file, or from the names of their subfolders."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import counted, some_of
from tui_textgen.engine.output import user_path
from tui_textgen.engine.progress import silent
from tui_textgen.engine.text.cleaning import one_line
from tui_textgen.engine.text.pairs import lines_of, tabbed_rows, texts_of
from tui_textgen.engine.text.readers.tables import delimited_rows
from tui_textgen.engine.text.sources import IMAGE_SUFFIXES, SourceReader, files_of

_NUMBERED = re.compile(r"#\d+$")  # Flickr8k's `name.jpg#0`
_CAPTION_HEADING = re.compile(r"(?i)captions?|comment|text|description|sentence|raw")
_SAMPLE_ROWS = 200


@dataclass(frozen=True, repr=False)
class Captions:
    of: dict[Path, list[str]]
    notices: tuple[str, ...] = ()


def images_in(folder: str) -> list[Path]:
    if not os.path.isdir(user_path(folder)):  # noqa: PTH112
        raise TextgenError(f"{folder} is not a folder. Give the folder that holds the images.")
    images = [path for path in files_of(f"{folder}{os.sep}") if path.suffix.lower() in IMAGE_SUFFIXES]
    if not images:
        raise TextgenError(f"There is no JPEG, PNG or WebP image in {folder}.")
    return images


def images_named(names: Sequence[str]) -> list[tuple[str, Path]]:
    """Each image as the user named it, with a folder standing for the images in it."""
    named = []
    for name in names:
        path = user_path(name)
        named += [(str(each), each) for each in images_in(name)] if os.path.isdir(path) else [(name, path)]  # noqa: PTH112
    return named


def images_beside(image: str) -> list[str]:
    """The images in its folder, named in the same way."""
    folder = os.path.dirname(image)  # noqa: PTH120
    try:
        names = sorted(path.name for path in user_path(folder or ".").iterdir())
    except (OSError, ValueError):
        return []
    return [os.path.join(folder, name) for name in names if name.lower().endswith(IMAGE_SUFFIXES)]  # noqa: PTH118


def folder_names(folder: str) -> Captions:
    """Each image's only caption is the name of the subfolder that it is in."""
    parts = {path: path.relative_to(user_path(folder)).parts for path in images_in(folder)}
    captions = {path: [name] for path, own in parts.items() if own[1:] and (name := one_line(own[0]))}
    if not captions:
        raise TextgenError(
            f"{folder} has no subfolders of images. Make one for each word, or give --captions."
        )
    loose = [path.name for path in parts if path not in captions]
    notice = f"Skipped {counted(len(loose), 'image')} in no word's subfolder: {some_of(loose)}."
    return Captions(captions, (notice,) * bool(loose))


def read_captions(folder: str, file: str, encoding: str | None = None) -> Captions:
    """Flickr8k's token file, or a CSV or TSV with a column of file names and one of captions."""
    index = _Index(user_path(folder), images_in(folder))
    captions: dict[Path, list[str]] = defaultdict(list)
    unmatched = []
    notices: list[str] = []
    for part, text in texts_of(SourceReader(silent), file, encoding, notices.append):
        for name, caption in _named_captions(part.name, text, index):
            if path := index.find(name):
                captions[path].append(caption)
            else:
                unmatched.append(name)
    if not captions:
        raise TextgenError(
            f"No line of {file} has the name of an image in {folder}, a tab or a comma, and a caption."
        )
    if unmatched:
        names = some_of(list(dict.fromkeys(unmatched)))
        notices.append(f"Skipped {counted(len(unmatched), 'caption')} with no image: {names}.")
    return Captions(dict(captions), tuple(notices))


class _Index:
    """Finds an image by its path in the folder or, if that is enough, by its name in any case."""

    def __init__(self, folder: Path, images: Sequence[Path]) -> None:
        self._paths: dict[str, set[Path]] = defaultdict(set)
        self._exact = {path.relative_to(folder).as_posix(): path for path in images}
        for name, path in self._exact.items():
            for spelling in (name, path.name, path.stem):
                self._paths[self._key(spelling)].add(path)

    @staticmethod
    def _key(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    def find(self, name: str) -> Path | None:
        if name in self._exact:
            return self._exact[name]
        parts = PurePosixPath(name.replace("\\", "/")).parts[-3:]
        for start in range(len(parts)):
            if len(found := self._paths.get(self._key("/".join(parts[start:])), ())) == 1:
                path = next(iter(found))
                # cats/1.jpg is not dogs/1.jpg, but photos/1.jpg may be 1.jpg in the folder photos.
                if not start or self._exact.get("/".join(path.parts[start - len(parts) :])) == path:
                    return path
        return None


def _named_captions(name: str, text: str, index: _Index) -> list[tuple[str, str]]:
    sample = [line for line in lines_of(text[:20_000]) if line.strip()]
    delimiter: str | None = "\t"
    if 2 * sum("\t" in line.strip() for line in sample) > len(sample):
        rows = tabbed_rows(text)
    else:
        rows, delimiter = delimited_rows(name, ".csv", text, keep_spaces=True)
    rows = [row for row in rows if len(row) > 1]

    def cell(row: list[str], column: int) -> str:
        return one_line("".join(row[column : column + 1]))

    def image(row: list[str], column: int) -> str:
        return _NUMBERED.sub("", cell(row, column))

    sample_rows = rows[:: 1 + len(rows) // _SAMPLE_ROWS]
    columns = range(min(20, max(map(len, sample_rows), default=0)))
    if not columns:
        return []

    def names_an_image(row: list[str], column: int) -> int:
        """More for a name with an image's suffix than for a number that happens to be one's stem."""
        name = image(row, column)
        return 2 * name.lower().endswith(IMAGE_SUFFIXES) + (index.find(name) is not None)

    names = max(columns, key=lambda column: sum(names_an_image(row, column) for row in sample_rows))
    others = [column for column in columns if column != names]
    texts = max(
        others, key=lambda column: sum(sum(map(str.isalpha, cell(row, column))) for row in sample_rows)
    )
    width = min(map(len, sample_rows))
    named = (names_an_image(row, names) for row in rows)
    if first := next((place for place, is_image in enumerate(named) if is_image), 0):
        header, rows = rows[first - 1], rows[first:]
        texts = next((column for column in others if _CAPTION_HEADING.fullmatch(cell(header, column))), texts)
    texts = min(texts, width - 1) if names < width - 1 else texts

    def caption(row: list[str]) -> str:
        if texts == width - 1:  # in the last column, a caption can hold the separator without quotes
            return one_line((delimiter or "").join(row[texts:]).rstrip(delimiter))
        return cell(row, texts)

    return [(image(row, names), text) for row in rows if (text := caption(row))]
