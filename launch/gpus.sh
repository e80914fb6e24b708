#!/usr/bin/env bash
# shellcheck source-path=SCRIPTDIR
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

usage() {
  cat <<'END'
Usage: launch/gpus.sh [OPTION...] -- COMMAND [ARGUMENT...]

Runs `stylejax COMMAND ARGUMENT...` as one process on this machine's NVIDIA GPUs.

  --gpus=0,1   the GPUs to use, numbered as by nvidia-smi (default: all that are visible)
  --dry-run    print the command and do not run it
END
}

# With its platforms named, JAX stops if CUDA fails, where it would fall back to the CPU.
settings=("JAX_PLATFORMS=cuda,cpu")
while (($#)); do
  option=$1
  shift
  case $option in
    --) break ;;
    -h | --help) usage; exit ;;
    --dry-run) dry_run=1 ;;
    --gpus=?*) settings+=(CUDA_DEVICE_ORDER=PCI_BUS_ID "CUDA_VISIBLE_DEVICES=${option#*=}") ;;
    *) die "Unknown option $option. The command and its arguments go after --; see --help." ;;
  esac
done
need_command "$@"
stylejax=$(find_stylejax)

if [[ $dry_run ]]; then
  quote env "${settings[@]}" "$stylejax" "$@"
else
  # JAX passes over CUDA in silence on a machine that has no GPU at all.
  nvidia-smi --list-gpus >&2 || die "nvidia-smi finds no GPU. Check the driver."
  exec env "${settings[@]}" "$stylejax" "$@" # exec, so that SIGTERM reaches Python
fi
