import os
import random
import re
import shutil
import threading

import numpy as np
import pytest
from drawing import drawn
from driver import headless, playground, shake

import tui_textgen as tt
from tui_textgen.engine.neural.pretrained.runner import TransformersRunner as Runner
from tui_textgen.engine.settings import Seq2SeqOptions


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
    for _ in range(times):
        await ui.until(lambda: ui.session.stream.is_ready)
        await ui.press(".")
    await ui.until(lambda: ui.session.stream.is_ready)


async def test_a_pretrained_model_streams_what_generate_writes(causal, passes):
    async with playground(f"hf:{causal()}", prompt="The lamp", max_tokens=5) as ui:
        await ui.sees("Prompt", "The lamp", "Candidates")
        await step(ui, 7)
        streamed, count = ui.session.stream.history.sentences[0], len(passes)
        assert "▸" in ui.text()
        before = re.search(r"→ \S+ bits", ui.text())[0]
        await ui.press("left", "left", "m", "m")
        await ui.sees("T = 0.63")
        assert before not in ui.text() and len(passes) == count
        assert threading.main_thread() not in passes
    (written,) = tt.generate(tt.load_model(f"hf:{causal()}"), prompt="The lamp", max_tokens=5, seed=1)
    assert (streamed.text, streamed.tokens) == (written.text, written.tokens)


async def test_the_prompt_steering_comparing_and_every_view(causal, passes):
    async with playground(f"hf:{causal()}", prompt="The") as ui:
        await ui.press("e", "end", "!", "escape")
        await ui.sees("Stream · “The!”")
        assert "edited" not in ui.text()
        await step(ui, 3)
        await ui.press("i", "left", "left")
        await ui.sees("it could have been")
        await ui.press("down", "enter")
        await ui.until(lambda: re.search(r"\d\*", ui.text()))  # the mark of a token that was picked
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


def test_the_stream_goes_on_after_a_pass_has_failed(causal, monkeypatch):
    def out_of_memory(*_):
        raise MemoryError

    with headless(f"hf:{causal()}", prompt="The lamp", max_tokens=3) as session:
        session.until(lambda: session.stream.is_ready)
        with monkeypatch.context() as patch:
            patch.setattr(Runner, "_forward", out_of_memory)
            session.stream.step()
            session.until(lambda: session.stream.paused)
        assert "Out of memory" in session.stream.inference.status
        session.stream.pause(False)
        session.stream.step()
        assert session.write(1)


async def test_training_sharpens_attention():
    async with playground(seq2seq=Seq2SeqOptions(seed=1)) as ui:
        await ui.press("4")
        await ui.sees("Press t to train")
        await ui.press("t")

        def sharpness():
            decoded = ui.session.decoded.result
            return decoded.outputs[0].attention.max(1).mean() if decoded else 0

        await ui.until(sharpness)
        assert sharpness() < 0.5
        await ui.until(lambda: sharpness() > 0.7 and "chat noir" in ui.text(), 120)
        await ui.press("t")
        await ui.sees("stopped", "loss")
        await ui.press("n")
        await ui.sees(ui.session.seq2seq.examples[0])
        await ui.answer("w", "saved")
        await ui.sees("Saved saved")
        assert "chat" in tt.translate(tt.load_translator("saved"), "The small black cat sees a red car.")[0]


async def test_typing_a_sentence_and_turning_the_temperature(translator):
    async with playground(network=str(translator)) as ui:
        await ui.sees("Press e, and type a sentence")
        await ui.press("e")
        await ui.paste("We want a [/] green hat.")
        await ui.sees("a [/] green", "looks at")
        await ui.fill("We want a green hat.")
        await ui.sees("Nous voulons un chapeau vert.", "vert looks at green", "beam search")
        await ui.press("escape", "up")
        await ui.sees("chapeau looks at hat")
        await ui.press("end")
        await ui.sees("sampled at T = ∞")
        (hot,) = tt.translate(
            tt.load_translator(translator), "We want a green hat.", temperature=np.inf, seed=1
        )
        await ui.sees(hot[-25:].partition(" ")[2].split()[0])
        await ui.press("b")
        await ui.sees("chapeau vert.")
        await ui.answer("ctrl+o", "pen")
        await ui.sees("There are no pairs")


@pytest.mark.parametrize("no_color", [False, True])
async def test_an_image_is_brightest_where_the_word_looked(captioner, monkeypatch, no_color):
    if no_color:
        monkeypatch.setenv("NO_COLOR", "1")
    for colour, side in (("red", "left"), ("yellow", "right")):
        drawn(colour, side, random.Random(1)).save(f"{colour}.png")
    async with playground(network=str(captioner), image="red.png") as ui:
        await ui.sees("A red ball.", "(image)", seconds=60)
        await ui.press("n")
        await ui.sees("A yellow ball.")
        await ui.sees_no("▌")

        def brightness():
            """Of the left half of the image, and of the right."""
            cells = [
                [(glyph, each.style) for each in strip for glyph in each.text][50:-1]
                for strip in ui.lines()[7:-2]
            ]
            if no_color:
                levels = [[" ·░▒▓█".find(glyph) for glyph, _ in row if glyph in "·░▒▓█"] for row in cells]
            else:
                levels = [[sum(style.color.triplet) for glyph, style in row if glyph == "▀"] for row in cells]
            return np.array([[sum(row[: len(row) // 2]), sum(row[len(row) // 2 :])] for row in levels]).sum(0)

        plain = brightness()
        await ui.press("down", "down")
        await ui.sees("Where it looks · yellow")
        left, right = brightness() / plain
        assert right > left
        await ui.press("e")
        await ui.fill("missing.png")
        await ui.sees("Cannot read missing.png")


async def test_the_query_box_labels_an_image(album, cnn):
    corpus = tt.parse(
        "\n".join(f"a {colour} ball of {colour[0]}1" for colour in ("red", "green", "blue", "yellow"))
    )
    with pytest.warns(UserWarning, match="have images"):
        vectors = tt.embed(corpus, images=album, captions=album / "captions.txt", image_model=cnn, seed=1)
    vectors.save("v.npz")
    drawn("green", "left", random.Random(5)).save("new.png")
    async with playground(vectors="v.npz") as ui:
        await ui.sees("Query")
        await ui.press("e")
        await ui.paste("new.png")
        await ui.until(lambda: re.search(r"new\.png.*\n.*│ green ", ui.text()))


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEXTGEN_SHAKES", "3"))))
async def test_nothing_breaks_the_neural_screens(seed, causal, translator, captioner, album):
    starts = [
        {"sources": [f"hf:{causal()}"]},
        {"network": str(translator), "prompt": "I see a cat. You see me."},
        {"network": str(captioner), "image": shutil.copy(album / "0.png", "0.png")},
    ]
    options = starts[seed % 3]
    async with playground(*options.pop("sources", []), paused=False, **options) as ui:
        await shake(ui, random.Random(seed), keys="4 " * 8 * bool(options))


async def test_a_translator_of_the_user_s_pairs_is_not_lost_unasked(write):
    write("mine.tsv", "I see a cat.\tJe vois un chat.\nI see a dog.\tJe vois un chien.\n")
    async with playground(pairs=("mine.tsv",)) as ui:
        await ui.sees("epoch", seconds=60)
        await ui.press("t")
        for key in ("t", "q"):
            await ui.press(key)
            await ui.sees("Unsaved translator")
            await ui.press("k")
        await ui.sees("stopped")
        await ui.answer("ctrl+s", "kept")
        await ui.sees("Saved kept")
        assert "chien" in tt.load_translator("kept").target.words
        await ui.press("q")
        await ui.ends()


async def test_a_translator_outlives_a_session_that_is_ended_from_outside(write):
    write("mine.tsv", "I see a cat.\tJe vois un chat.\nI see a dog.\tJe vois un chien.\n")
    with headless(pairs=("mine.tsv",)) as session:
        session.until(lambda: session.seq2seq.model)
    async with playground() as ui:
        await ui.sees("Unsaved translator")
        await ui.press("s")
        await ui.answer(None, "kept")
        await ui.sees("This model was opened", "kept · 5 words")
    assert "chien" in tt.load_translator("kept").target.words
