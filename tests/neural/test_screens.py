import os
import random
import shutil
import threading

import numpy as np
import pytest
from drawing import drawn
from driver import playground, shake

import tui_textgen as tt
from tui_textgen.engine.neural.pretrained.runner import Runner
from tui_textgen.engine.settings import Learning, Sampling


@pytest.fixture
def passes(monkeypatch):
    """The thread of each pass through a pretrained network."""
    threads, forward = [], Runner._forward

    def recorded(self, *arguments):
        threads.append(threading.current_thread())
        return forward(self, *arguments)

    monkeypatch.setattr(Runner, "_forward", recorded)
    return threads


async def step(ui, times=1):
    feed = ui.play.stream.feed
    for _ in range(times):
        await ui.until(lambda: not feed.unready)
        await ui.press(".")
    await ui.until(lambda: not feed.unready)


async def test_a_pretrained_model_streams_what_generate_writes(causal, passes):
    async with playground(f"hf:{causal()}", prompt="The lamp", max_tokens=5) as ui:
        await ui.sees("Prompt", "The lamp", "Candidates")
        await step(ui, 7)
        streamed, count = ui.play.stream.feed.sentences[0], len(passes)
        assert "▸" in ui.text()
        before = ui.play.knob.comparison.after.entropy()
        await ui.press("left", "left", "m", "m")
        await ui.sees("T = 0.63")
        assert ui.play.knob.comparison.after.entropy() != before and len(passes) == count
        assert threading.main_thread() not in passes
    (written,) = tt.generate(tt.load_model(f"hf:{causal()}"), prompt="The lamp", max_tokens=5, seed=1)
    assert (streamed.text, streamed.tokens) == (written.text, written.tokens)


async def test_the_prompt_steering_comparing_and_every_view(causal, passes):
    async with playground(f"hf:{causal()}", prompt="The") as ui:
        feed = ui.play.stream.feed
        await ui.press("e", "end", "!", "escape")
        await ui.until(lambda: feed.prompt.text == "The!" and not feed.unready)
        assert not ui.app.workbench.pages.dirty
        await step(ui, 3)
        await ui.press("i", "left", "left")
        await ui.sees("it could have been")
        steer = ui.play.views.steer
        await ui.press("down")
        chosen = steer.options()[steer._choice].token
        await ui.press("enter")
        await ui.until(lambda: len(feed.live.steps) == 2 and not feed.unready)
        assert feed.live.steps[1].taken.token == chosen and feed.live.steps[1].by_hand
        await ui.press("escape", "v", "end")
        await step(ui, 3)
        await ui.sees("A pinned", "B live")
        await ui.press("home", "k")
        await ui.sees("top-k")
        await ui.press("escape", "s")
        await ui.sees("diversity")
        await ui.press("l", "f", "o", "g")
        await ui.sees("perplexity")
        await ui.press("escape", "escape", "]", "t", "2", "3", "1")
        assert threading.main_thread() not in passes
        await ui.press("e")
        await ui.paste("~" * 80)
        await ui.sees("context window")
        await ui.press("escape")
        await ui.answer("ctrl+o", "pen")
        await ui.sees("Transitions", "Corpus")


async def attention(ui):
    await ui.until(lambda: ui.app.current_mode == "attention" and ui.app.screen.is_mounted)
    return ui.app.screen


async def written(ui, screen, text):
    await ui.until(lambda: screen.stage.playback and screen.stage.playback.answer.asked == text)
    for _ in range(100):
        screen.stage.tick()
    await ui.pilot.pause(0)


async def test_training_sharpens_attention():
    async with playground(learning=Learning(seed=1)) as ui:
        await ui.press("4")
        screen = await attention(ui)
        await ui.sees("Press t to train")
        await ui.press("t")

        def sharpness():
            return (
                screen.stage.playback.answer.outputs[0].attention.max(1).mean()
                if screen.stage.playback
                else 0
            )

        await ui.until(sharpness)
        assert sharpness() < 0.5
        await ui.until(
            lambda: sharpness() > 0.7 and "chat noir" in screen.stage.playback.answer.outputs[0].text, 120
        )
        await ui.press("t")
        await ui.sees("stopped", "loss")
        await ui.press("n")
        assert screen.field.value == screen.studio.examples[0]
        await ui.answer("w", "saved")
        await ui.sees("Saved saved")
        assert "chat" in tt.translate(tt.load_translator("saved"), "The small black cat sees a red car.")[0]


async def test_typing_a_sentence_and_turning_the_temperature(translator):
    async with playground(network=str(translator)) as ui:
        screen = await attention(ui)
        await ui.press("e")
        await ui.paste("We want a [/] green hat.")
        await written(ui, screen, "We want a [/] green hat.")
        screen.field.value = "We want a green hat."
        await written(ui, screen, "We want a green hat.")
        await ui.sees("Nous voulons un chapeau vert.", "vert looks at green", "beam search")
        await ui.press("escape", "up")
        await ui.sees("chapeau looks at hat")
        await ui.press("end")
        await ui.sees("sampled at T = ∞")
        (hot,) = tt.translate(
            tt.load_translator(translator), "We want a green hat.", temperature=np.inf, seed=1
        )
        await ui.until(lambda: screen.stage.playback.answer.outputs[0].text == hot)
        await ui.press("b")
        await ui.sees("chapeau vert.")
        await ui.answer("ctrl+o", "pen")
        await ui.sees("There are no pairs")


@pytest.mark.parametrize("no_color", [False, True])
async def test_a_picture_is_lit_where_the_word_looked(captioner, monkeypatch, no_color):
    if no_color:
        monkeypatch.setenv("NO_COLOR", "1")
    for colour, side in (("red", "left"), ("yellow", "right")):
        drawn(colour, side, random.Random(1)).save(f"{colour}.png")
    async with playground(network=str(captioner), picture="red.png", sampling=Sampling()) as ui:
        screen = await attention(ui)
        await written(ui, screen, "red.png")
        await ui.sees("A red ball.", "(picture)")
        await ui.press("n")
        await written(ui, screen, "yellow.png")

        def brightness():
            rows = [row[1:] for row in screen.stage.picture._picture(40, 20)]
            if no_color:
                return np.array([[" ·░▒▓█".index(glyph) for glyph in row[0][0]] for row in rows])
            return np.array([[sum(style.color.triplet) for text, style in row for _ in text] for row in rows])

        plain = brightness()
        await ui.press("down", "down")
        await ui.sees("Where it looks · yellow")
        kept = brightness() / plain
        assert kept[:, 20:].mean() > kept[:, :20].mean()
        screen.field.value = "missing.png"
        await ui.sees("Cannot read missing.png")


async def test_the_query_box_labels_a_picture(album, cnn):
    corpus = tt.parse(
        "\n".join(f"a {colour} ball of {colour[0]}1" for colour in ("red", "green", "blue", "yellow"))
    )
    with pytest.warns(UserWarning, match="have pictures"):
        vectors = tt.embed(corpus, images=album, captions=album / "captions.txt", image_model=cnn, seed=1)
    vectors.save("v.npz")
    drawn("green", "left", random.Random(5)).save("new.png")
    async with playground(vectors="v.npz") as ui:
        await ui.until(lambda: ui.app.current_mode == "vectors" and ui.app.screen.is_mounted)
        await ui.press("e")
        await ui.paste("new.png")
        await ui.until(lambda: ui.app.screen.queries._results.neighbours)
        assert ui.app.screen.queries._results.neighbours[0].word == "green"


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEXTGEN_SHAKES", "3"))))
async def test_nothing_breaks_the_neural_screens(seed, causal, translator, captioner, album):
    starts = [
        {"sources": [f"hf:{causal()}"]},
        {"network": str(translator), "prompt": "I see a cat. You see me."},
        {"network": str(captioner), "picture": shutil.copy(album / "0.png", "0.png")},
    ]
    options = starts[seed % 3]
    async with playground(*options.pop("sources", []), paused=False, **options) as ui:
        await shake(ui, random.Random(seed), keys="4 " * 8 * bool(options))


async def test_a_translator_of_the_user_s_pairs_is_not_lost_unasked(write):
    write("mine.tsv", "I see a cat.\tJe vois un chat.\nI see a dog.\tJe vois un chien.\n")
    async with playground(pairs=("mine.tsv",)) as ui:
        screen = await attention(ui)
        await ui.until(lambda: screen.studio.is_precious)
        await ui.press("t")
        for key in ("t", "q"):
            await ui.press(key)
            await ui.sees("Unsaved translator")
            await ui.press("k")
        assert not screen.studio.is_training
        await ui.answer("ctrl+s", "kept")
        await ui.sees("Saved kept")
        assert tt.load_translator("kept").target.words == screen.studio.model.target.words
        await ui.press("q")
        await ui.until(lambda: not ui.app.is_running or ui.app._exit)
