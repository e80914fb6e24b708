#!/usr/bin/env bash
# shellcheck source-path=SCRIPTDIR
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

usage() {
  cat <<'END'
Usage: launch/tpu.sh ACTION NAME [OPTION...] [-- COMMAND [ARGUMENT...]]

  create     create the Cloud TPU called NAME
  install    install stylejax and jax[tpu] on every worker
  copy       copy each --data to the same path under every worker's home
  run        start `stylejax COMMAND ARGUMENT...` on every worker, and return
  logs       follow a worker's log
  status     print a line for each worker: running, exit=N, stopped or idle
  stop       make the run save and exit
  relaunch   create, install, copy and run, and again after each pre-emption, until the run ends
  delete     delete the TPU

  --zone=ZONE, --project=ID   (default: gcloud's configuration)
  --repository=URL[@REF]      install from Git (default: this checkout as it is on disk)
  --extras=A,B                the package's extras (default: bucket,demo)
  --data=PATH                 a file or folder under the current folder; can be repeated
  --worker=N                  whose log to follow (default: 0)
  --poll=SECONDS              how often relaunch looks (default: 60)
  --tries=N                   setbacks in a row at which relaunch gives up (default: 120)
  --dry-run                   print the gcloud commands, as for two workers, and run none

Other options go to `gcloud compute tpus tpu-vm create`, which needs --version. For example:

  --accelerator-type=v6e-16 --version=v2-alpha-tpuv6e --spot
END
}

tpu() { perform gcloud compute tpus tpu-vm "$@" "${place[@]}" --quiet; }
remote() { tpu ssh "$name" "--worker=$1" "--command=$2" </dev/null; }
worker() { remote "$1" "$(quote bash .stylejax/tpu_worker.sh "${@:2}")"; }
upload() { remote all "mkdir -p .stylejax" && tpu scp "$@" "$name:.stylejax/" --worker=all; }
pack() { COPYFILE_DISABLE=1 perform tar -czhf "$scratch/$1" --exclude=__pycache__ "${@:2}"; }

# Prints nothing for a TPU that does not exist. `describe` would fail, as it does when offline.
state() {
  tpu list "--format=value(name,state)" |
    awk -v name="$name" '{ sub(".*/", "", $1) } $1 == name { print $2 }'
}

# The functions below chain with &&, because `set -e` is off when relaunch tests their result.

create() { tpu create "$name" "${creation[@]}"; }
delete() { tpu delete "$name"; }
logs() { remote "$log_worker" "tail -n 100 -F .stylejax/log"; }
status() { worker all status; }
stop() { worker all stop; }

install() {
  if [[ $repository ]]; then
    upload "$here/tpu_worker.sh"
  else
    pack source.tgz -C "$here/.." pyproject.toml README.md LICENSE stylejax configs &&
      upload "$here/tpu_worker.sh" "$scratch/source.tgz"
  fi && worker all install "$extras" "$repository"
}

copy() {
  ((${#data[@]})) || return 0
  pack data.tgz "${data[@]}" && upload "$scratch/data.tgz" &&
    remote all "tar -xzf .stylejax/data.tgz && rm .stylejax/data.tgz"
}

run() {
  local listed="WORKER0;WORKER1" addresses host join=() starts=() start failed=0
  if [[ ! $dry_run ]]; then
    listed=$(tpu describe "$name" "--format=value(networkEndpoints[].ipAddress)") || return
  fi
  IFS=';' read -ra addresses <<<"$listed"
  ((${#addresses[@]})) || { say "$name has no workers yet. Wait until it is READY."; return 1; }
  for host in "${!addresses[@]}"; do
    if ((${#addresses[@]} > 1)); then
      join=("--coordinator=${addresses[0]}:8476" "--hosts=${#addresses[@]}" "--host=$host")
    fi
    # All at once, since the hosts wait only a few minutes for each other.
    worker "$host" start "${command[0]}" "${join[@]}" "${command[@]:1}" &
    starts+=($!)
    [[ ! $dry_run ]] || wait $!
  done
  for start in "${starts[@]}"; do wait "$start" || failed=1; done
  ((!failed)) || say "The run did not start on every worker. It needs an installed, idle TPU."
  return "$failed"
}

# One step of relaunch. `next` is what remains to do: create, install, run or watch.
# Returns 1 for a setback, such as no capacity or no network, and 2 when the workers fail.
advance() {
  local state statuses
  state=$(state) || return 1
  case $state in
    PREEMPTED | TERMINATED) say "$name is $state. Replacing it."; next=create; delete || return 1 ;;
    STOPPED) die "$name has been stopped. Start or delete it, then run this again." ;;
    "")
      [[ $next == create ]] || die "$name has been deleted. Run this again to resume."
      create || return 1
      ;;
    READY)
      if [[ $next == create ]]; then
        next=install
        if [[ $(status 2>/dev/null) == *running* ]]; then
          say "Watching the run that is in progress."
          next=watch
        fi
      fi
      if [[ $next == install ]]; then
        { install && copy; } || return 2
        next=run
      fi
      if [[ $next == run ]]; then
        { stop && run; } || return 2 # an earlier attempt may have started some workers
        next=watch
      fi
      statuses=$(status 2>"$scratch/errors") || { cat "$scratch/errors" >&2; return 1; }
      case $statuses in
        *running*) ;;
        *stopped*) die "The run has been stopped. Run this again to resume." ;;
        *exit=143* | *idle*) say "The run was interrupted. Resuming."; next=run; return 1 ;;
        *exit=[1-9]*) say "The workers ended with: ${statuses//$'\n'/ }"; return 2 ;;
        *exit=0*) next=finish ;;
        *) return 1 ;;
      esac
      ;;
    *) say "$name is $state."; return 1 ;;
  esac
}

relaunch() {
  if [[ $dry_run ]]; then create; install; copy; run; status; return; fi
  local next=create setbacks=0 failures=0 result
  [[ ${command[*]} == *://* ]] || say "Without a bucket for --workdir, a pre-emption loses the run."
  trap 'rm -rf "$scratch"; say "If $name exists, it is billed until: $0 delete $name"' EXIT
  while true; do
    result=0
    advance || result=$?
    [[ $next != finish ]] || break
    setbacks=$((result == 1 ? setbacks + 1 : 0))
    failures=$((result == 2 ? failures + 1 : 0))
    ((setbacks < tries)) || die "Gave up after $tries tries. Run this again to carry on."
    # A pre-emption can look like a failure until the TPU's state catches up.
    ((failures < 3)) || die "Failed on a working TPU. See above, or: $0 logs $name"
    sleep "$poll"
  done
  say "The run has finished."
}

action=$1 name=$2
case $action in
  -h | --help) usage; exit ;;
  create | install | copy | run | logs | status | stop | relaunch | delete) ;;
  *) usage >&2; exit 1 ;;
esac
[[ $name != -h && $name != --help ]] || { usage; exit; }
[[ $name == [a-z]* ]] || die "Give the TPU's name after the action, as in: $action my-tpu"
shift 2

place=() creation=() data=() repository='' extras=bucket,demo log_worker=0 poll=60 tries=120
while (($#)); do
  option=$1 value=${1#*=}
  shift
  case $option in
    --) break ;;
    -h | --help) usage; exit ;;
    --dry-run) dry_run=1 ;;
    --zone=* | --project=*) place+=("$option") ;;
    # Passed on to `create` alone, these would leave the other calls looking in the wrong place.
    --zone | --project) die "Write $option=VALUE, with the equals sign." ;;
    --repository=*) repository=$value ;;
    --extras=*) extras=$value ;;
    --worker=*) log_worker=$value ;;
    --poll=*) poll=$value ;;
    --tries=*) tries=$value ;;
    --data=*)
      [[ $value != /* && /$value/ != */../* && -e $value ]] ||
        die "--data is '$value'. Give the relative path of something under the current folder."
      data+=("./$value")
      ;;
    *)
      [[ $action == create || $action == relaunch ]] ||
        die "Unknown option $option. The command and its arguments go after --; see --help."
      creation+=("$option")
      ;;
  esac
done
command=("$@")

[[ $poll =~ ^[0-9]*\.?[0-9]+$ && $tries =~ ^[1-9][0-9]*$ ]] || die "--poll and --tries are numbers."
[[ $action != copy || ${data[*]} ]] || die "Say what to copy with --data=PATH."
if [[ $action == run || $action == relaunch ]]; then need_command "$@"; fi
if [[ $action == create || $action == relaunch ]]; then
  [[ ${creation[*]} == *--version* ]] || die "Give the TPU's software as --version; see --help."
fi
need gcloud "Install the Google Cloud CLI."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$action"
