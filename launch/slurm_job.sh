#!/usr/bin/env bash
# The batch script that slurm.sh submits. `command` and `arguments` arrive quoted for a shell.
set -euo pipefail
requeues=$1 command=$2 arguments=$3

if ((SLURM_JOB_NUM_NODES > 1)); then
  nodes=$(scontrol show hostnames "$SLURM_JOB_NODELIST")
  port=$((20000 + SLURM_JOB_ID % 10000)) # jobs can share a node
  command+=" --coordinator=${nodes%%$'\n'*}:$port --hosts=$SLURM_JOB_NUM_NODES"
  command+=" --host=\$SLURM_PROCID"
fi
if [[ ${SLURM_ARRAY_TASK_ID-} && $command == *" sweep" ]]; then
  command+=" --index=$SLURM_ARRAY_TASK_ID"
fi

# The hosts end by themselves when one dies. Killed by srun, they could be cut off while saving.
# Some versions of srun do not inherit --cpus-per-task.
status=0
srun --ntasks-per-node=1 --kill-on-bad-exit=0 \
  ${SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"} \
  bash -c "exec $command $arguments" || status=$?

if ((status == 143)); then
  if ((${SLURM_RESTART_COUNT:-0} < requeues)); then
    scontrol requeue Incomplete "$SLURM_JOB_ID" # "Incomplete" leaves a cancelled job cancelled
  else
    echo "Stopped after $requeues requeues. Submit the same command to resume." >&2
  fi
fi
exit "$status"
