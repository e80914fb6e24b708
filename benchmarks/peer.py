"""CTranslate2 or transformers as a command, the way that a careful user would run each."""

import argparse
import json
import os
from collections.abc import Callable
from pathlib import Path

Rewrite = Callable[[list[str], int, int], list[str]]  # of lines, the beam and the batch size


def ctranslate2_peer(folder: Path, precision: str, device: str) -> Rewrite:
    """Loads neither torch nor transformers, which would take seconds."""
    import sys

    sys.modules.setdefault("torch", None)  # type: ignore[arg-type]
    sys.modules.setdefault("transformers", None)  # type: ignore[arg-type]
    import ctranslate2
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    penalty = json.loads((folder / "generation_config.json").read_text())["length_penalty"]
    threads = len(os.sched_getaffinity(0))
    translator = ctranslate2.Translator(
        str(folder / "ctranslate2"), device, compute_type=precision, intra_threads=threads
    )

    def rewrite(lines: list[str], beam: int, batch: int) -> list[str]:
        pieces = [encoding.tokens for encoding in tokenizer.encode_batch(lines)]
        found = translator.translate_batch(
            pieces, beam_size=beam, max_batch_size=batch, length_penalty=penalty
        )
        ids = [list(map(tokenizer.token_to_id, each.hypotheses[0])) for each in found]
        return tokenizer.decode_batch(ids)

    return rewrite


def transformers_peer(folder: Path, precision: str, device: str) -> Rewrite:
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=precision).to(device)

    def rewrite(lines: list[str], beam: int, batch: int) -> list[str]:
        order, outputs = sorted(range(len(lines)), key=lambda i: len(lines[i])), {}
        for first in range(0, len(order), batch):
            members = order[first : first + batch]
            inputs = tokenizer([lines[i] for i in members], return_tensors="pt", padding=True)
            found = model.generate(**inputs.to(device), num_beams=beam)
            outputs |= zip(
                members, tokenizer.batch_decode(found, skip_special_tokens=True), strict=True
            )
        return [outputs[i] for i in range(len(lines))]

    return rewrite


PEERS = {"CTranslate2": ctranslate2_peer, "transformers": transformers_peer}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("peer", "precision", "device", "folder", "file", "beam", "batch"):
        parser.add_argument(name)
    args = parser.parse_args()
    rewrite = PEERS[args.peer](Path(args.folder), args.precision, args.device)
    lines = Path(args.file).read_text("utf-8").splitlines()
    for output in rewrite(lines, int(args.beam), int(args.batch)):
        print(" ".join(output.splitlines()))
