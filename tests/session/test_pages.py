import pytest
from hypothesis import given
from hypothesis import strategies as st

from tui_textgen.engine.text.rope import Rope
from tui_textgen.session.pages import PAGE, Pages, paginate, shown

raw_text = st.text(st.sampled_from("ab \r\n\x0c\x1b\u2028"), max_size=20)


@given(raw_text, st.lists(st.tuples(st.integers(0, 20), st.integers(0, 4), st.text("xy\n", max_size=3))))
def test_a_page_always_shows_what_was_typed(raw, edits):
    pages = Pages([raw])
    for start, length, typed in edits:
        text = pages.current[:start] + typed + pages.current[start + length :]
        pages.edit(text)
        assert pages.current == text
    pages.edit(shown(raw))
    assert not pages.dirty


@given(raw_text, st.integers(0, 20))
def test_typing_a_letter_touches_nothing_else(raw, place):
    pages = Pages([raw])
    pages.edit(pages.current[:place] + "x" + pages.current[place:])
    assert pages.snapshot()[0].replace("x", "") == raw


@pytest.mark.parametrize("unit", ["A line.\r\n", "word ", "x", "\r\n"])
def test_pages_are_small_and_whole(unit):
    text = unit * 20_000
    pages = paginate(Rope(text))
    assert "".join(map(shown, pages)) == shown(text) and "".join(pages) == text
    assert max(map(len, pages)) <= 2 * PAGE
