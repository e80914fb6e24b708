#!/usr/bin/env bash
# What tpu.sh runs on a worker. A run holds `lock` while it lives, which a reboot releases.
set -euo pipefail
cd
dir=$HOME/.stylejax

running() { ! flock --shared --nonblock "$dir/lock" true; }

lock() {
  exec 9>"$dir/lock"
  # The short wait outlasts a check of the status.
  flock --wait 0.2 9 || { echo "A run is in progress. End it with: tpu.sh stop" >&2; exit 1; }
}

action=$1
shift
case $action in
  install)
    lock
    extras=$1 source=file://$dir/source
    if [[ $2 ]]; then
      source=git+${2#git+}
    else
      rm -rf "$dir/source"
      mkdir "$dir/source"
      tar -xzf "$dir/source.tgz" -C "$dir/source"
    fi
    # The TPU images' own Python can be too old; uv fetches a newer one.
    uv=$dir/uv/bin/uv
    [[ -x $uv ]] || python3 -m pip install --quiet --target "$dir/uv" uv
    [[ -d $dir/venv ]] || "$uv" venv --python 3.12 "$dir/venv"
    "$uv" pip install --python "$dir/venv/bin/python" --reinstall-package stylejax \
      "jax[tpu]" "stylejax[$extras] @ $source"
    ;;
  start)
    lock
    rm -f "$dir/status" "$dir/stopped" "$dir/pid"
    trap '' HUP # the connection can close before setsid has run
    setsid bash "$0" supervise "$@" </dev/null >>"$dir/log" 2>&1 &
    ;;
  supervise)
    echo "=== $(date): stylejax $*"
    # With its platforms named, JAX stops if the TPU fails, where it would fall back to the CPU.
    JAX_PLATFORMS=tpu,cpu PYTHONUNBUFFERED=1 "$dir/venv/bin/stylejax" "$@" &
    echo $! >"$dir/pid"
    status=0
    wait $! || status=$?
    rm "$dir/pid"
    echo "$status" >"$dir/status"
    echo "=== $(date): exit status $status"
    ;;
  stop)
    if running; then
      touch "$dir/stopped"
      kill -TERM "$(cat "$dir/pid")" || true # it may have just ended
      flock --wait 600 "$dir/lock" true
    fi
    ;;
  status)
    if running; then
      echo running
    elif [[ -e $dir/stopped ]]; then
      echo stopped
    elif [[ -s $dir/status ]]; then
      echo "exit=$(cat "$dir/status")"
    else
      echo idle
    fi
    ;;
esac
