"""Finding a run of tokens in the text as it was typed."""

import pytest

from tui_textgen.engine.progress import silent
from tui_textgen.session.locate import search_pages


@pytest.mark.parametrize(
    ("typed", "tokens"),
    [
        ("the lake,[5][6] and it", "the lake , and it"),
        ("late. [He sits.] Come", "late . Come"),
        ("the ﬁrst morn-\ning", "the first morning"),
        ("猫《ねこ》で｜ある", "猫 で あ る"),
        ("a ~~b~~ c", "a ~~… b …~~ c"),
        ("a (b) c", "a ( b ) c"),
    ],
)
def test_a_run_is_found_across_what_reading_left_out(typed, tokens):
    assert search_pages(["Before. ", f"So {typed} on."], tokens.split(), False, silent) == (
        1,
        3,
        3 + len(typed),
    )
