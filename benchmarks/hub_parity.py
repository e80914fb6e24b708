"""Counts the sentences on which greedy search with a hub model writes what transformers does."""

import argparse
import random

import transformers

import stylejax
from stylejax.data.lines import read_lines
from stylejax.data.streams import chunked
from stylejax.rewriting.splitting import split_sentences

TRANSLATE = "translate English to German: "
MODELS = {
    "facebook/bart-base": "",
    "google-t5/t5-small": TRANSLATE,
    "google/flan-t5-base": TRANSLATE,
}


def generated(name: str, lines: list[str]) -> list[str]:
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
    tokenizer, outputs = transformers.AutoTokenizer.from_pretrained(name), []
    for chunk in chunked(lines, 25):
        batch = tokenizer(chunk, return_tensors="pt", padding=True)
        found = model.generate(**batch, num_beams=1, max_new_tokens=3 * batch["input_ids"].shape[1])
        outputs += tokenizer.batch_decode(found, skip_special_tokens=True)
    return [output.strip() for output in outputs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", help="English, from whose lines of one sentence a sample is drawn")
    parser.add_argument("--sentences", type=int, default=200)
    args = parser.parse_args()
    single = [line for line in read_lines(args.text) if len(split_sentences(line)) == 1]
    lines = sorted(random.Random(0).sample(single, args.sentences), key=len)
    for name, prefix in MODELS.items():
        ours = stylejax.load(name, prefix=prefix).rewrite(lines, beam=1)
        theirs = generated(name, [prefix + line for line in lines])
        differing = [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]]
        print(f"{name}: {len(lines) - len(differing)} of {len(lines)} the same", flush=True)
        for pair in differing:
            print("  stylejax:     {}\n  transformers: {}".format(*pair))


if __name__ == "__main__":
    main()
