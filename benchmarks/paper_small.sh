#!/usr/bin/env bash
# The style paper's experiments on the Bible, sized for two CPU cores. See docs/style-paper.md.
# Usage: paper_small.sh DATA RUNS [SWEEP ...]
# DATA/bible has train, dev and test in kjv, web and es; DATA/bible-1k has 1,000 pairs and raw.web.
set -euo pipefail
data=$1 runs=$2
shift 2

for way in web-es es-web; do
  [ -e "$runs/$way/results.json" ] ||
    stylejax train --config=translator --config.data.train="$data/bible" --config.data.max_dev=300 \
      --config.data.source="${way%-*}" --config.data.target="${way#*-}" --workdir="$runs/$way"
done

[ $# -gt 0 ] || set -- table4 table8 table3 figure2
for sweep in "$@"; do
  pairs=$data/bible-1k
  [ "$sweep" = figure2 ] && pairs=$data/bible
  stylejax sweep --config="$sweep:small" --workdir="$runs/$sweep" --stages="$runs/stages" \
    --config.data.train="$pairs" --config.data.source=kjv --config.data.target=web \
    --config.data.raw="$data/bible-1k/raw.web" --config.data.bitext="$data/bible/train" \
    --config.data.max_dev=300 --config.data.max_length=96 \
    --config.pretrain.forward="$runs/web-es" --config.pretrain.backward="$runs/es-web" \
    --config.pretrain.steps=400 --config.pretrain.shapes=2 \
    --config.finetune.steps=500 --config.finetune.evaluate_every=50 --config.finetune.patience=2 \
    --config.finetune.learning_rate=3e-3 --config.finetune.scratch_factor=2 \
    --config.search.tune=false --config.search.beam=1
done
