"""The style paper's three models in PyTorch, on its fused kernels wherever one applies."""

import torch
from ml_collections import ConfigDict
from torch import Tensor, nn
from torch.nn import functional

from stylejax.data.symbols import PAD
from stylejax.models.conv import KERNEL, POSITIONS


class Seq2Seq(nn.Module):
    """One table for the source, the target and the output layer."""

    def __init__(self, config: ConfigDict) -> None:
        super().__init__()
        size, width = config.vocabulary.size, config.model.width
        self.embedding, self.bias = nn.Embedding(size, width), nn.Parameter(torch.zeros(size))
        nn.init.normal_(self.embedding.weight, std=width**-0.5)
        self.drop = nn.Dropout(config.finetune.dropout)

    def forward(self, source: Tensor, written: Tensor) -> Tensor:
        x = self.states(self.embedding(source), self.embedding(written), source != PAD)
        return functional.linear(x, self.embedding.weight, self.bias)

    def states(self, source: Tensor, x: Tensor, mask: Tensor) -> Tensor:
        """The decoder's last states, from the embeddings of both sides."""
        raise NotImplementedError


class Attention(nn.Module):
    """With its norm. Projections of the same input are one matrix product."""

    def __init__(self, config: ConfigDict, crosses: bool) -> None:
        super().__init__()
        width, self.heads = config.model.width, config.model.heads
        self.norm, self.output = nn.LayerNorm(width), nn.Linear(width, width)
        self.own = nn.Linear(width, width if crosses else 3 * width)
        self.other = nn.Linear(width, 2 * width) if crosses else None
        self.dropout = config.finetune.inner_dropout

    def forward(self, x: Tensor, mask: Tensor | None, memory: Tensor | None = None) -> Tensor:
        """Causal where there is no mask."""
        parts = self.own(self.norm(x)).split(x.shape[-1], -1)
        if self.other is not None:
            parts = (*parts, *self.other(memory).chunk(2, -1))
        by_head = [part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts]
        mixed = functional.scaled_dot_product_attention(
            *by_head, attn_mask=mask, dropout_p=self.dropout, is_causal=mask is None
        )
        return self.output(mixed.transpose(1, 2).flatten(2))


class Block(nn.Module):
    def __init__(self, config: ConfigDict, decodes: bool) -> None:
        super().__init__()
        width, hidden = config.model.width, config.model.hidden
        self.attention = Attention(config, crosses=False)
        self.cross_attention = Attention(config, crosses=True) if decodes else None
        self.feed_forward = nn.Sequential(
            *(nn.LayerNorm(width), nn.Linear(width, hidden), nn.ReLU()),
            *(nn.Dropout(config.finetune.inner_dropout), nn.Linear(hidden, width)),
        )
        self.drop = nn.Dropout(config.finetune.dropout)

    def forward(self, x: Tensor, mask: Tensor, memory: Tensor | None = None) -> Tensor:
        x = x + self.drop(self.attention(x, mask if memory is None else None))
        if self.cross_attention is not None:
            x = x + self.drop(self.cross_attention(x, mask, memory))
        return x + self.drop(self.feed_forward(x))


class Transformer(Seq2Seq):
    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        shape, width = config.model, config.model.width
        self.encoder = nn.ModuleList(Block(config, False) for _ in range(shape.encoder_layers))
        self.decoder = nn.ModuleList(Block(config, True) for _ in range(shape.decoder_layers))
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        angles = torch.arange(POSITIONS)[:, None] * 10_000 ** (-torch.arange(0, width, 2) / width)
        self.sinusoids = nn.Buffer(torch.cat([angles.sin(), angles.cos()], -1))

    def states(self, source: Tensor, x: Tensor, mask: Tensor) -> Tensor:
        source, x, mask = self._entered(source), self._entered(x), mask[:, None, None]
        for block in self.encoder:
            source = block(source, mask)
        memory = self.encoder_norm(source)
        for block in self.decoder:
            x = block(x, mask, memory)
        return self.decoder_norm(x)

    def _entered(self, x: Tensor) -> Tensor:
        return self.drop(x * x.shape[-1] ** 0.5 + self.sinusoids[: x.shape[1]])


class LSTM(Seq2Seq):
    """Input feeding rules out one call of cuDNN for the decoder, which uses the fused cell."""

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        shape, width, size = config.model, config.model.width, config.model.state
        self.both_ways = nn.LSTM(width, size // 2, batch_first=True, bidirectional=True)
        upper = shape.encoder_layers - 1
        self.encoder = nn.LSTM(size, size, upper, batch_first=True) if upper else None
        inputs = [width + size] + [size] * (shape.decoder_layers - 1)
        self.decoder = nn.ModuleList(nn.LSTMCell(each, size) for each in inputs)
        self.bridges = nn.ModuleList(_squash(size, size) for _ in range(2 * len(inputs)))
        self.query, self.key = nn.Linear(size, size), nn.Linear(size, size)
        self.energy = nn.Linear(size, 1, bias=False)
        self.combine, self.output = _squash(2 * size, size), nn.Linear(size, width)
        self.inner_drop = nn.Dropout(config.finetune.inner_dropout)

    def states(self, source: Tensor, x: Tensor, mask: Tensor) -> Tensor:
        # The backward direction reads the padding. Packing would cost PyTorch its fastest kernels.
        memory, _ = self.both_ways(self.drop(source))
        if self.encoder is not None:
            memory, _ = self.encoder(memory)
        keys, padding = self.key(memory), ~mask[:, None]
        memory = memory.to(keys.dtype)  # once, and not at every step
        last = memory[torch.arange(len(x), device=x.device), mask.sum(1) - 1]
        starts = [bridge(last) for bridge in self.bridges]
        cells = list(zip(starts[::2], starts[1::2], strict=True))
        fed, outputs = torch.zeros_like(last), []
        for token in self.drop(x).unbind(1):
            hidden = torch.cat([token, fed], -1)
            for number, layer in enumerate(self.decoder):
                cells[number] = layer(hidden, cells[number])
                hidden = cells[number][0]
            scores = self.energy(torch.tanh(self.query(hidden)[:, None] + keys)).mT
            context = _mixed(scores, padding, memory).squeeze(1)
            fed = self.combine(self.inner_drop(torch.cat([hidden, context], -1)))
            outputs.append(fed)
        return self.output(torch.stack(outputs, 1))


class Convolutional(Seq2Seq):
    """Channels come before time throughout, as Conv1d wants them."""

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        shape, width = config.model, config.model.width
        self.positions = nn.Parameter(torch.randn(2, POSITIONS, width) * 0.1 * width**-0.5)
        self.entries = nn.ModuleList(nn.Linear(width, width) for _ in range(2))
        self.encoder, self.decoder = (
            nn.ModuleList(nn.Conv1d(width, 2 * width, KERNEL, padding=pad) for _ in range(layers))
            for layers, pad in ((shape.encoder_layers, KERNEL // 2), (shape.decoder_layers, 0))
        )
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def states(self, source: Tensor, x: Tensor, mask: Tensor) -> Tensor:
        source, x, mask = self._entered(0, source), self._entered(1, x), mask[:, None]
        for convolve in self.encoder:
            source = source + functional.glu(convolve(self.drop(source) * mask), 1)
        memory, padding = self.encoder_norm(source.mT).to(x.dtype), ~mask
        for convolve in self.decoder:
            gated = functional.glu(convolve(functional.pad(self.drop(x), (KERNEL - 1, 0))), 1)
            scores = (memory @ gated).mT * memory.shape[-1] ** -0.5
            x = x + gated + _mixed(scores, padding, memory).mT
        return self.decoder_norm(x.mT)

    def _entered(self, side: int, x: Tensor) -> Tensor:
        return self.entries[side](self.drop(x + self.positions[side, : x.shape[1]])).mT.contiguous()


def _squash(inputs: int, size: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, size), nn.LayerNorm(size), nn.Tanh())


def _mixed(scores: Tensor, padding: Tensor, memory: Tensor) -> Tensor:
    return scores.masked_fill(padding, -torch.inf).softmax(-1) @ memory


FAMILIES: dict[str, type[Seq2Seq]] = {
    "transformer": Transformer,
    "lstm": LSTM,
    "conv": Convolutional,
}
