import doctest
import re
import shlex
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def test_the_library_examples():
    results = doctest.testfile(str(DOCS / "library.md"), module_relative=False, encoding="utf-8")
    assert results.attempted and not results.failed


def test_the_command_examples(cli):
    text = "".join(page.read_text(encoding="utf-8") for page in sorted(DOCS.glob("*.md")))
    commands = re.findall(r"^textgen-tui (.*)", text, re.MULTILINE)
    assert commands
    for command in commands:
        result = cli(*shlex.split(command))
        assert result.status == 0 and result.out, (command, result.err)
