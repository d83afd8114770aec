"""Random keys, clicks, pastes and sizes, while jobs run. TEXTGEN_SHAKES sets how many seeds there are."""

import os
import random

import pytest
from driver import playground, shake

from tui_textgen.engine.settings import NgramOptions

SEEDS = range(int(os.environ.get("TEXTGEN_SHAKES", "3")))


@pytest.mark.parametrize("seed", SEEDS)
async def test_nothing_breaks_the_playground(seed, monkeypatch):
    rng = random.Random(seed)
    if seed % 4 == 3:
        monkeypatch.setenv("NO_COLOR", "1")
    counting = NgramOptions(smoothing=rng.choice(["none", "kneser-ney"]))
    async with playground(("pen", "names", "kingdom")[seed % 3], paused=False, ngram=counting) as ui:
        await shake(ui, rng)


async def test_paging_a_palette_that_has_no_room():
    async with playground() as ui:
        await ui.pilot.resize_terminal(1, 1)
        await ui.press("ctrl+p")
        await ui.until(lambda: any(each.option_count for each in ui.app.screen.query("OptionList")))
        await ui.press("pagedown", "escape")
        assert not ui.app.screen.is_modal
