#!/usr/bin/env bash
# Every comparison with the peers, on a GPU if JAX has one and else on the CPU.
set -euo pipefail
if (($# != 3)); then
  echo "usage: $0 MODEL SOURCE REFERENCE, where MODEL was trained with --config=pretrained" >&2
  exit 2
fi
here=$(dirname "$0")
python "$here/decode.py"
python "$here/real_text.py" "$@"
python "$here/train.py"
