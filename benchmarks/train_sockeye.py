"""Sockeye's own update, set up by its own `train` and given the benchmark's batches."""

import json
import tempfile
from pathlib import Path
from unittest import mock

from sockeye import arguments, constants, data_io, train, training
from train_timing import Job, System
from train_torch import as_tensors, torch_system

from stylejax.data.batches import Batch


def build(job: Job, batches: list[Batch]) -> System:
    trainer = _trainer(job)
    on_device = [
        data_io.create_batch_from_parallel_sample(
            *(side[..., None].int() for side in as_tensors(batch, job.device))  # one factor
        )
        for batch in batches
    ]

    def update(index: int) -> float:
        trainer._step(on_device[index])
        return trainer.loss_functions[0].metric.get()

    name = "Sockeye --amp" if trainer.using_amp else "Sockeye float32"
    return torch_system(name, trainer.sockeye_model, update, job.device)


def _trainer(job: Job) -> training.EarlyStoppingTrainer:
    """Lets `sockeye-train` build and trace its model, and stops it short of its loop."""
    parser = arguments.ConfigArgumentParser()
    arguments.add_train_cli_args(parser)
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(training.EarlyStoppingTrainer, "fit", autospec=True) as fit,
        mock.patch.object(training, "TensorboardLogger"),  # it would outlive the folder
    ):
        train.train(parser.parse_args(_command(job, Path(folder))))
    trainer = fit.call_args.args[0]
    trainer.state = training.TrainState(trainer.config.early_stopping_metric)
    return trainer


def _command(job: Job, folder: Path) -> list[str]:
    """The text is only for tracing. Pre-norm, sinusoids and tied embeddings are the defaults."""
    shape, settings = job.config.model, job.config.finetune
    text, vocabulary, special = folder / "text", folder / "words.json", constants.VOCAB_SYMBOLS
    words = [*special, *map(str, range(len(special), job.config.vocabulary.size))]
    vocabulary.write_text(json.dumps({word: number for number, word in enumerate(words)}))
    text.write_text(f"{' '.join(words[-1:] * (job.length - 1))}\n" * 8)
    options = {
        **dict.fromkeys(("source", "target", "validation-source", "validation-target"), text),
        **dict.fromkeys(("source-vocab", "target-vocab"), vocabulary),
        "output": folder / "model",
        "max-seq-len": job.length,
        "batch-type": "sentence",
        "batch-size": 8,
        "max-updates": 1,
        "decode-and-evaluate": 0,
        "num-layers": f"{shape.encoder_layers}:{shape.decoder_layers}",
        "transformer-model-size": shape.width,
        "transformer-attention-heads": shape.heads,
        "transformer-feed-forward-num-hidden": shape.hidden,
        "transformer-dropout-prepost": settings.dropout,
        "transformer-dropout-attention": settings.inner_dropout,
        "transformer-dropout-act": settings.inner_dropout,
        "label-smoothing": settings.label_smoothing,
        "initial-learning-rate": settings.learning_rate,
        "optimizer-betas": f"0.9:{settings.adam_b2}",
    }
    # Its mixed precision is float16, and for a GPU alone.
    flags = ["--use-cpu"] if job.device == "cpu" else ["--amp"] * (job.dtype != "float32")
    return [*(f"--{k}={value}" for k, value in options.items()), *flags, "--quiet"]
