"""wav2vec 2.0 with a CTC head (Baevski et al. 2020): samples in, label log-probabilities out."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from stylejax.models.attention import ACTIVATIONS, Block, BlockDesign, mask_bias
from stylejax.models.interface import Params
from stylejax.models.layers import Dense, layer_norm

Lengths = TypeVar("Lengths", int, Array)
Frames = Float[Array, "batch frames width"]
_DTYPE = "float32"


class Convolution(NamedTuple):
    channels: int
    kernel: int
    stride: int

    def output_length(self, length: Lengths) -> Lengths:
        return (length - self.kernel) // self.stride + 1


@dataclass(frozen=True)
class Wav2Vec2:
    convolutions: tuple[Convolution, ...]
    convolution_bias: bool
    convolution_activation: str
    norm_each_frame: bool  # after every convolution; else each channel over time, after the first
    position_kernel: int
    position_groups: int
    block: BlockDesign
    layers: int
    labels: int

    def frames(self, samples: int) -> int:
        for convolution in self.convolutions:
            samples = convolution.output_length(samples)
        return max(samples, 0)

    def log_probs(
        self, params: Params, samples: Float[Array, "batch samples"], lengths: Int[Array, " batch"]
    ) -> Float[Array, "batch frames labels"]:
        """A row's first `frames(length)` frames do not depend on its padding.

        The parts are compiled separately, so a new length compiles one block and not all of them.
        """
        x, bias = _apply(_Features(self), params["features"], samples, lengths)
        for i in range(self.layers):
            x, _ = _apply(self._block(), params[f"block_{i}"], x, bias)
        return _apply(_Head(self), params["head"], x)

    def parameter_shapes(self) -> Params:
        def shapes(module: nn.Module, *inputs: Array) -> Params:
            return jax.eval_shape(module.init, jax.random.key(0), *inputs)["params"]

        x = jnp.zeros((1, 1, self.block.width))
        block = shapes(self._block(), x, jnp.zeros(1))
        return {
            "features": shapes(_Features(self), jnp.zeros((1, 1 << 14)), jnp.zeros(1, int)),
            "head": shapes(_Head(self), x),
        } | {f"block_{i}": block for i in range(self.layers)}

    def _block(self) -> Block:
        return Block(self.block, 0.0, 0.0, _DTYPE)


@partial(jax.jit, static_argnums=0)
def _apply(module: nn.Module, params: Params, *inputs: Array) -> Any:
    with jax.default_matmul_precision(_DTYPE):  # accelerators would round to fewer bits
        return module.apply({"params": params}, *inputs)


class _Features(nn.Module):
    """From samples to the first block's input, and the bias that hides padding from attention."""

    model: Wav2Vec2

    @nn.compact
    def __call__(
        self, samples: Float[Array, "batch samples"], lengths: Int[Array, " batch"]
    ) -> tuple[Frames, Float[Array, "batch 1 1 frames"]]:
        model, x = self.model, samples[..., None]
        activation = ACTIVATIONS[model.convolution_activation]
        conv = partial(nn.Conv, padding="VALID", use_bias=model.convolution_bias)
        for i, convolution in enumerate(model.convolutions):
            x = conv(*convolution, name=f"conv_{i}")(x)
            lengths = convolution.output_length(lengths)
            real = (jnp.arange(x.shape[1]) < lengths[:, None])[..., None]
            if model.norm_each_frame:
                x = layer_norm(name=f"conv_norm_{i}")(x)
            elif i == 0:
                x = _NormOverTime(name=f"conv_norm_{i}")(x, real)
            x = activation(x)

        norm = partial(nn.LayerNorm, model.block.epsilon)
        x = Dense(model.block.width, _DTYPE, name="project")(norm(name="project_norm")(x))
        x = jnp.where(real, x, 0)
        positions = nn.Conv(
            model.block.width,
            model.position_kernel,
            padding=[(model.position_kernel // 2, (model.position_kernel - 1) // 2)],
            feature_group_count=model.position_groups,
            name="positions",
        )
        x += activation(positions(x))
        x = norm(name="encoder_norm")(x) if model.block.post_norm else x
        return x, mask_bias(real[:, None, None, :, 0])


class _NormOverTime(nn.Module):
    """Group norm with a group for each channel. Unlike PyTorch's, it leaves the padding out."""

    @nn.compact
    def __call__(self, x: Frames, real: Bool[Array, "batch frames 1"]) -> Frames:
        def mean(values: Frames) -> Float[Array, "batch 1 width"]:
            return values.sum(1, keepdims=True, where=real) / real.sum(1, keepdims=True).clip(1)

        x -= mean(x)
        scale = self.param("scale", nn.initializers.ones, x.shape[-1:])
        bias = self.param("bias", nn.initializers.zeros, x.shape[-1:])
        return x * (jax.lax.rsqrt(mean(x * x) + 1e-5) * scale) + bias


class _Head(nn.Module):
    model: Wav2Vec2

    @nn.compact
    def __call__(self, x: Frames) -> Float[Array, "batch frames labels"]:
        if not self.model.block.post_norm:
            x = nn.LayerNorm(self.model.block.epsilon, name="encoder_norm")(x)
        return jax.nn.log_softmax(Dense(self.model.labels, _DTYPE, name="labels")(x))
