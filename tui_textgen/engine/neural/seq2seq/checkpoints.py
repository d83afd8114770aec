"""Training into a folder, so that however a run ends, its best model so far is on disk."""

from collections.abc import Callable
from pathlib import Path

from tui_textgen.engine.neural.seq2seq.dataset import Model
from tui_textgen.engine.neural.seq2seq.saved import WEIGHTS, holds_model, save_network
from tui_textgen.engine.neural.seq2seq.trainer import Seq2SeqTrainer
from tui_textgen.engine.output import free_name
from tui_textgen.engine.text.sources import NETWORK_DETAILS
from tui_textgen.engine.training import TrainingReport


def train_into(
    trainer: Seq2SeqTrainer[Model],
    folder: Path,
    show: Callable[[TrainingReport], None],
    stopped: Callable[[str], None],
) -> None:
    """Trains, and saves each best model. If the user interrupts, `stopped` is told where the model is.

    A model that is already in the folder is replaced only by a run that finishes.
    """
    beside = folder.resolve().parent / f"{folder.resolve().name}-unfinished"
    interim = free_name(beside) if holds_model(folder) else folder
    saved = None
    try:
        for report in trainer.train():
            if trainer.best is not saved and report.done < 1:
                save_network(saved := trainer.result(), interim)
            show(report)
    except KeyboardInterrupt:
        if trainer.steps:
            trainer.validate()
            save_network(trainer.result(), interim)
            stopped(f"Stopped. The best model so far (BLEU {trainer.best_bleu:.1f}) is in {interim}.")
        raise
    save_network(trainer.result(), folder)
    if interim != folder and interim.is_dir():
        for name in (WEIGHTS, NETWORK_DETAILS):
            (interim / name).unlink()
        interim.rmdir()
