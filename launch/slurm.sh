#!/usr/bin/env bash
# shellcheck source-path=SCRIPTDIR
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

usage() {
  cat <<'END'
Usage: launch/slurm.sh [OPTION...] -- COMMAND [ARGUMENT...]

Submits `stylejax COMMAND ARGUMENT...` with one process on each node. Five minutes before the
time limit the job saves and is requeued. A sweep becomes a job array, with a node for each cell.

  --requeues=N   how often the job may be requeued (default: 20)
  --dry-run      print the sbatch command and do not run it

Other options go to sbatch, and override the defaults. For example:

  --nodes=2 --gpus-per-node=4 --cpus-per-task=16 --time=4:00:00 --signal=TERM@600
END
}

requeues=20
options=()
while (($#)); do
  option=$1
  shift
  case $option in
    --) break ;;
    -h | --help) usage; exit ;;
    --dry-run) dry_run=1 ;;
    --requeues=*) requeues=${option#*=} ;;
    *) options+=("$option") ;;
  esac
done
need_command "$@"
[[ $requeues =~ ^(0|[1-9][0-9]*)$ ]] || die "--requeues is '$requeues'. Give a whole number."
need sbatch "Run this on the cluster's login node."
stylejax=$(find_stylejax)

defaults=(--job-name=stylejax --ntasks-per-node=1 --signal=TERM@300 --requeue --open-mode=append)
if [[ $1 == sweep ]]; then
  cells=$(JAX_PLATFORMS=cpu "$stylejax" "$@" --list | wc -l)
  defaults+=("--array=0-$((cells - 1))")
  options+=(--nodes=1)
fi

# The arguments travel as one quoted word, because Slurm splits a job at a lone colon.
perform sbatch "${defaults[@]}" "${options[@]}" \
  "$here/slurm_job.sh" "$requeues" "$(quote "$stylejax" "$1")" "$(quote "${@:2}")"
