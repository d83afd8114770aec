"""The corpora that come with the program."""

from pathlib import Path

BUNDLED = {
    "pen": "three sentences: Yuji Okamoto's worked example",
    "lighthouse": "a keeper's log (model-written)",
    "cookbook": "impossible recipes (model-written)",
    "detective": "a garden mystery (model-written)",
    "names": "given names, spelt by character (model-written)",
    "kingdom": "a toy world for word vectors (synthetic)",
}
PHRASEBOOK = "phrasebook"  # English-French pairs, for the translator


def bundled_path(name: str) -> Path:
    package = Path(__file__).parents[2]
    folder = package / "corpora"
    if not folder.is_dir():  # a checkout keeps the folder beside the package, a wheel inside it
        folder = package.parent / "corpora"
    return folder / f"{name}.txt"
