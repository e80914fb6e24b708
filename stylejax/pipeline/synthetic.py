"""Synthetic pairs on disk: made a chunk at a time, so that a stage streams and resumes."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from stylejax.data.filters import Pair
from stylejax.data.streams import chunked
from stylejax.pipeline.run import Run
from stylejax.pipeline.stages import Stage
from stylejax.runtime.files import listing, read_json, write_json
from stylejax.runtime.hosts import on_leader, shared_out
from stylejax.runtime.progress import progress_bar

logger = logging.getLogger(__name__)
CHUNK = 8192  # sentences made and saved at a time


def generate(
    run: Run,
    name: str,
    inputs: list,
    items: Iterable,
    total: int,
    make: Callable[[list], Iterable[Pair]],
) -> Stage:
    """Streams `items` through `make`, a file for each chunk. It resumes after the last file.

    Hosts share a chunk, except for denoising, in which a line's noise comes from the others.
    """

    def build(folder: Path) -> dict[str, int]:
        done = chunks = kept = 0
        made = on_leader(lambda: sum(path.suffix == ".json" for path in listing(folder)))
        with progress_bar(name, total, min(total, CHUNK * made), "sentences") as report:
            for chunks, chunk in enumerate(chunked(items, CHUNK), 1):
                done += len(chunk)
                path = folder / f"{chunks - 1}.json"
                if chunks <= made:
                    pairs = read_json(path)
                else:
                    pairs = shared_out(make, chunk)
                    on_leader(partial(write_json, path, pairs))
                    report(done, len(chunk))
                kept += len(pairs)
        logger.info("Made %d %s pairs; %d more were filtered out.", kept, name, total - kept)
        return {"chunks": chunks, "pairs": kept}

    return run.stage(name, inputs, build, together=name != "denoise")


def read_synthetic(stage: Stage) -> Iterator[Pair]:
    for number in range(stage.result["chunks"]):
        yield from map(tuple, read_json(stage.folder / f"{number}.json"))
