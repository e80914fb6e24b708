"""Times beam search beside CTranslate2 and transformers, in one run and on the same weights.

The model is the style paper's Transformer with random weights. Those never end a sentence, so
every system runs the same number of steps. Needs the `peers` extra.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import ctranslate2
import jax
import numpy as np
import torch
from pegasus import as_pegasus, write_ctranslate2

from stylejax.data.symbols import EOS
from stylejax.evaluation.table import aligned
from stylejax.models.interface import Architecture, Params, initial_params
from stylejax.models.transformer import Transformer
from stylejax.pipeline.config import load_config, settings_from
from stylejax.rewriting.neural import rounded
from stylejax.runtime import devices
from stylejax.search.beam import search
from stylejax.search.decoder import model_decoder

LENGTH = 20  # source tokens, and decoder steps
Decode = Callable[[np.ndarray], list[list[int]]]


def stylejax_systems(
    shape: Architecture, params: Params, beam: int
) -> Iterator[tuple[str, Decode]]:
    @partial(jax.jit, static_argnums=0)
    def best(model: Transformer, weights: Params, source: jax.Array) -> jax.Array:
        decoder = model_decoder(model, weights, source, beam, LENGTH)
        return search(decoder, np.full(len(source), LENGTH), beam=beam, steps=LENGTH).tokens[:, 0]

    for dtype in ("float32", "bfloat16"):
        run = partial(best, Transformer(shape, dtype=dtype), rounded(params, dtype))
        yield f"stylejax {dtype}", lambda source, run=run: run(source).tolist()


def peer_systems(shape: Architecture, params: Params, beam: int) -> Iterator[tuple[str, Decode]]:
    device = "cuda" if jax.default_backend() == "gpu" else "cpu"
    model = as_pegasus(shape, params)
    with tempfile.TemporaryDirectory() as folder:
        write_ctranslate2(model, Path(folder))
        for kind in ("float16", "int8_float16") if device == "cuda" else ("float32", "int8"):
            threads = torch.get_num_threads()
            translator = ctranslate2.Translator(
                folder, device, compute_type=kind, intra_threads=threads
            )

            def translate(source: np.ndarray, translator=translator) -> list[list[int]]:
                results = translator.translate_batch(
                    source.astype(str).tolist(), beam_size=beam, max_decoding_length=LENGTH
                )
                return [list(map(int, result.hypotheses[0])) for result in results]

            yield f"CTranslate2 {kind}", translate

    for dtype in (torch.float32, torch.bfloat16):
        model = model.to(device, dtype)

        def generate(source: np.ndarray, model=model) -> list[list[int]]:
            tokens = torch.tensor(source, device=device)
            return model.generate(tokens, num_beams=beam, max_new_tokens=LENGTH)[:, 1:].tolist()

        yield f"transformers {str(dtype).removeprefix('torch.')}", generate


def sentences_per_second(decode: Decode, source: np.ndarray, seconds: float) -> float:
    decode(source)  # compiles and warms up
    calls, began = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - began) < seconds:
        decode(source)
        calls += 1
    return calls * len(source) / elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--batches", type=int, nargs="+", help="default: 1 32, or 1 64 512 2048 on a GPU"
    )
    parser.add_argument("--beam", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=4, help="for each measurement")
    args = parser.parse_args()

    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # the peers share the GPU
    devices.prepare()
    args.batches = args.batches or (
        [1, 32] if jax.default_backend() == "cpu" else [1, 64, 512, 2048]
    )
    config = load_config("paper:transformer")
    shape = settings_from(Architecture, config.model, vocabulary_size=config.vocabulary.size)
    params = jax.jit(partial(initial_params, Transformer(shape)))(jax.random.key(0, impl="rbg"))
    embedding = params["params"]["embedding"]
    embedding["bias"] = embedding["bias"].at[: EOS + 1].set(-100)
    embedding["table"] *= 0.1  # or else a tied model only repeats the token that it has just read
    sources = np.random.default_rng(0).integers(EOS + 1, 32_000, (max(*args.batches, 8), LENGTH))

    rows, expected = [["sentences/s at batch", *map(str, args.batches), "same tokens"]], None
    for systems in (stylejax_systems, peer_systems):
        for name, decode in systems(shape, params, args.beam):
            # The last step differs by design: stylejax ends the sentence there.
            tokens = np.array([row[: LENGTH - 1] for row in decode(sources[: max(args.batches)])])
            expected = tokens if expected is None else expected
            rates = [sentences_per_second(decode, sources[:n], args.seconds) for n in args.batches]
            rows.append([name, *(f"{r:.1f}" for r in rates), f"{(tokens == expected).mean():.0%}"])
    print(aligned(rows))


if __name__ == "__main__":
    main()
