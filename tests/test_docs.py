"""Every command and example in the README and the manual."""

import doctest
import random
import re
import shlex
from importlib.util import find_spec
from pathlib import Path

import click
import pytest
from llama import write_gguf

import tui_textgen as tt
from tui_textgen.cli.main import COMMANDS
from tui_textgen.engine.text.bundled import bundled_path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
HAS_EXTRA = find_spec("torch") is not None


def test_the_library_examples():
    text = (ROOT / "docs/library.md").read_text(encoding="utf-8")
    text = text if HAS_EXTRA else text.partition("## With the neural extra")[0]
    results = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, "library", None, 0))
    assert results.attempted and not results.failed


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "\ntextgen-tui " in page.read_text("utf-8")],
    ids=lambda page: page.name,
)
def test_the_command_examples(cli, write, monkeypatch, page):
    write("book.txt", bundled_path("lighthouse").read_bytes())
    lines = [" ".join(line.split()[:7]) for line in tt.read("lighthouse").texts()]
    write("chat.txt", "".join(f"3/9/24, 9:10 AM - Mira Holt: {line}\n" for line in lines))
    stanzas = ["\n".join(lines[start : start + 4]) for start in range(0, len(lines), 4)]
    write("poems.txt", "\n\n".join(stanzas))
    write("play.txt", "".join(f"KEEPER:\n{stanza}\n\n" for stanza in stanzas))
    write("pairs.tsv", "king\tqueen\t9\nking\ttrout\t1\nowl\tcrow\t8\n")
    if page.name in ("llm.md", "loop.md"):
        pytest.importorskip("llama_cpp", reason="the gguf extra is not installed")
        write_gguf("model.gguf")
    if page.name == "neural.md":
        pytest.importorskip("torch", reason="the neural extra is not installed")
        from drawing import drawn

        write("captions.txt", "1.png\tThe red lamp\n2.png\tThe blue sea\n")
        Path("photos").mkdir()
        for name, colour in (("1", "red"), ("2", "blue")):
            drawn(colour, "left", random.Random(1)).save(f"photos/{name}.png")
    launches = []
    monkeypatch.setattr("tui_textgen.ui.app.run", launches.append)
    monkeypatch.setattr("tui_textgen.cli.play._take_piped_input", lambda _: None)
    for command in re.findall(r"^textgen-tui (.*)", page.read_text(encoding="utf-8"), re.MULTILINE):
        launches.clear()
        result = cli(*shlex.split(command))
        if "Cannot download" in result.err:
            pytest.skip(result.err)
        assert result.status == 0, (command, result.err)
        assert result.out or result.err if command.split()[0] in COMMANDS else launches, command


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
                ], (
                    page.name,
                    anchor,
                )


def test_every_option_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    options = (
        option for command in COMMANDS.values() for option in command.get_params(click.Context(command))
    )
    names = [option.opts for option in options if option.opts[0][0] == "-"]
    assert [spellings for spellings in names if not any(spelling in manual for spelling in spellings)] == []
