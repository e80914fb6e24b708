"""A training update in PyTorch, with autocast and the fused optimiser."""

from collections.abc import Callable
from typing import SupportsFloat

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_models import FAMILIES
from train_timing import Job, System

from stylejax.data.batches import Batch
from stylejax.data.symbols import BOS, PAD

Logits = Callable[[Tensor, Tensor], Tensor]  # of the source and of what the decoder reads


def eager(job: Job, batches: list[Batch]) -> System:
    model = FAMILIES[job.config.model.family](job.config)
    return trainer("PyTorch eager", model, model, job, batches)


def compiled(job: Job, batches: list[Batch]) -> System:
    model = FAMILIES[job.config.model.family](job.config)
    return trainer("torch.compile", model, model, job, batches, compiles=True)


def as_tensors(batch: Batch, device: str) -> tuple[Tensor, Tensor, Tensor]:
    """The source, what the decoder reads, and what it has to write."""
    source, target = (torch.tensor(side, dtype=torch.long, device=device) for side in batch)
    return source, functional.pad(target[:, :-1], (1, 0), value=BOS), target


def torch_system(
    name: str, model: nn.Module, update: Callable[[int], SupportsFloat], device: str
) -> System:
    trained = sum(each.numel() for each in model.parameters() if each.requires_grad)
    wait = torch.get_device_module(device).synchronize
    return System(name, trained, update, wait, torch.cuda.max_memory_allocated)


def trainer(
    name: str,
    model: nn.Module,
    logits: Logits,
    job: Job,
    batches: list[Batch],
    compiles: bool = False,
) -> System:
    settings, device = job.config.finetune, job.device
    if device == "cuda":
        torch.backends.cudnn.benchmark = True
        torch.set_float32_matmul_precision("high")  # TF32, which JAX uses unasked
    trained = [each for each in model.to(device).train().parameters() if each.requires_grad]
    groups = [
        {"params": [each for each in trained if each.ndim > 1]},
        {"params": [each for each in trained if each.ndim == 1], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(  # with the paper's decay of 0, this is Adam
        groups,
        settings.learning_rate,
        betas=(0.9, settings.adam_b2),
        weight_decay=settings.weight_decay,
        fused=True,
    )
    on_device = [as_tensors(batch, device) for batch in batches]
    smoothing, is_mixed = settings.label_smoothing, job.dtype == "bfloat16"

    def loss_of(source: Tensor, written: Tensor, target: Tensor) -> Tensor:
        rows = logits(source, written).flatten(0, 1)
        return functional.cross_entropy(
            rows, target.flatten(), ignore_index=PAD, label_smoothing=smoothing
        )

    if compiles:  # with the loss, so that it fuses with the output layer
        mode = "reduce-overhead" if device == "cuda" else "default"  # the first is CUDA graphs
        loss_of = torch.compile(loss_of, mode=mode, fullgraph=True, dynamic=False)

    def update(index: int) -> Tensor:
        if compiles:
            torch.compiler.cudagraph_mark_step_begin()
        with torch.autocast(device, torch.bfloat16, enabled=is_mixed):
            loss = loss_of(*on_device[index])
        loss.backward()
        if settings.clip_norm:
            nn.utils.clip_grad_norm_(trained, settings.clip_norm)
        if settings.clip_value:
            nn.utils.clip_grad_value_(trained, settings.clip_value)
        optimizer.step()
        optimizer.zero_grad()
        return loss.detach()

    return torch_system(name, model, update, device)
