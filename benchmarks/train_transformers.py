"""Fine-tuning BART with transformers, in a plain loop without the overhead of its `Trainer`."""

import torch
from torch import Tensor, nn
from train_timing import Job, System
from train_torch import trainer
from transformers import BartForConditionalGeneration

from stylejax.data.batches import Batch
from stylejax.data.symbols import PAD
from stylejax.rewriting.hub_model import find_checkpoint


def build(job: Job, batches: list[Batch]) -> System:
    settings = job.config.finetune
    model = BartForConditionalGeneration.from_pretrained(
        find_checkpoint(job.config.init),
        dtype=torch.float32,
        dropout=settings.dropout,
        attention_dropout=settings.inner_dropout,
        activation_dropout=settings.inner_dropout,
    )
    # What the config's pattern names. For another pattern, the parameter counts will disagree.
    for module in model.modules():
        if settings.frozen and isinstance(module, nn.Embedding):
            module.requires_grad_(False)

    def logits(source: Tensor, written: Tensor) -> Tensor:
        return model(source, source != PAD, decoder_input_ids=written, use_cache=False).logits

    return trainer("transformers", model, logits, job, batches)
