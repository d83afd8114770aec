"""Taking something from the stream: a sentence, all of them, their command, or the way to their source."""

from typing import TYPE_CHECKING

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.text.cleaning import printable, printable_line
from tui_textgen.ui.editing.locate import search_pages
from tui_textgen.ui.jobs import Job
from tui_textgen.ui.play.command import generate_command

if TYPE_CHECKING:
    from tui_textgen.ui.play.screen import PlayScreen


def copy(screen: "PlayScreen") -> None:
    if sentence := screen.stream.chosen and screen.stream.chosen.sentence:
        screen.app.copy_to_clipboard(printable(sentence.text))
    screen.lab.tell(f"Copied: {sentence.text[:200]}" if sentence else "No sentence is finished yet.")


def save_stream(screen: "PlayScreen") -> None:
    text = "".join(f"{printable_line(sentence.text)}\n" for sentence in screen.stream.feed.sentences)
    if text:
        screen.lab.converse(lambda talk: talk.export("Write the stream to", "sentences.txt", text))
    else:
        screen.lab.tell("No sentence is finished yet.")


def copy_command(screen: "PlayScreen") -> None:
    bench, feed = screen.lab.workbench, screen.stream.feed
    if screen.lab.built and screen.lab.built.predictor:
        screen.lab.warn("generate writes from counts, and this stream is from vectors.")
        return
    if bench.pages.dirty or not bench.sources:
        screen.lab.warn("The command reads a file, so save the corpus first (ctrl+s).")
        return
    command = generate_command(
        bench.sources,
        *(() if bench.fixed else (bench.reading, bench.counting)),
        screen.lab.sampling,
        screen.lab.constraints,
        prompt=feed.prompt.text if bench.holds_prompt else screen.prompt_text,
        max_tokens=feed.chosen_max_tokens,
        seed=feed.seed,
        n=max(10, feed.count),
    )
    screen.app.copy_to_clipboard(command)
    screen.lab.last_word = command  # not every terminal lets a program write to the clipboard
    screen.lab.tell(f"Copied, and printed when you quit:\n{command}")


def jump(screen: "PlayScreen") -> None:
    entry, pages = screen.stream.chosen, screen.editor.pages
    if not (entry and entry.sentence and entry.copied and screen.model):
        screen.lab.tell("There is no copied run to jump to.")
        return
    tokens = entry.sentence.tokens[entry.copied.start : entry.copied.stop]
    results = search_pages(pages.snapshot(), tokens, screen.model.corpus.lower)

    def search(job: Job) -> tuple[int, int, int]:
        for place in results:
            job.checkpoint()
            if place:
                return place
        raise TextgenError("That run is no longer in the text.")

    def reveal(place: tuple[int, int, int]) -> None:
        if screen.views:
            screen.views.show(left=screen.editor)
        if pages is screen.editor.pages:
            screen.editor.reveal(*place)

    screen.lab.jobs.start("jump", search, reveal, lambda error: screen.lab.tell(error.message))
