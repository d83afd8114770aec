"""Training into a folder, so that however a run ends, its best model so far is on disk."""

from collections.abc import Callable
from pathlib import Path

from tui_textgen.engine.neural.seq2seq.course import Model
from tui_textgen.engine.neural.seq2seq.saved import WEIGHTS, holds_model, save_network
from tui_textgen.engine.neural.seq2seq.trainer import Report, Trainer
from tui_textgen.engine.output import free_name
from tui_textgen.engine.text.sources import NETWORK_DETAILS


def train_into(
    trainer: Trainer[Model], folder: Path, show: Callable[[Report], None], stopped: Callable[[str], None]
) -> None:
    """A model that is already in the folder is replaced only by a run that finishes; until then, one beside
    it is used. `stopped` hears where the model is, if the user interrupts.
    """
    interim = (
        free_name(folder.resolve().with_name(f"{folder.resolve().name}-unfinished"))
        if holds_model(folder)
        else folder
    )
    try:
        for report in trainer.train():
            if report.improved and trainer.best and report.done < 1:
                save_network(trainer.best, interim)
            show(report)
    except KeyboardInterrupt:
        if trainer.steps:
            trainer.examine()
            assert trainer.best
            save_network(trainer.best, interim)
            stopped(f"Stopped. The best model so far (BLEU {trainer.best_bleu:.1f}) is in {interim}.")
        raise
    assert trainer.best
    save_network(trainer.best, folder)
    if interim != folder and interim.is_dir():
        for name in (WEIGHTS, NETWORK_DETAILS):
            (interim / name).unlink()
        interim.rmdir()
