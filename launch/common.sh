# shellcheck shell=bash
# Shared by the launchers. They avoid `set -u`, under which macOS's bash 3 refuses empty arrays.
set -eo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
dry_run=

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }
die() { say "$@"; exit 1; }

# Prints the words so that a shell reads them back unchanged.
quote() {
  local word line=() apostrophe="'\\''"
  for word; do
    [[ $word =~ ^[A-Za-z0-9_@%+=:,./-]+$ ]] || word="'${word//\'/$apostrophe}'"
    line+=("$word")
  done
  printf '%s\n' "${line[*]}"
}

# Runs a command or, in a dry run, prints it.
perform() {
  if [[ $dry_run ]]; then quote "$@"; else "$@"; fi
}

need() {
  [[ $dry_run ]] || command -v "$1" >/dev/null || die "$1 is not on PATH. $2"
}

need_command() {
  [[ $1 == [a-z]* ]] || die "Give a stylejax command after --, as in: -- train --workdir=DIR"
}

find_stylejax() {
  command -v stylejax || command -v "${here%/*}/.venv/bin/stylejax" ||
    die "stylejax is not on PATH. Activate the environment that it is installed in."
}
