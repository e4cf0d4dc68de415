#!/bin/sh
# Usage: run.sh PYTHON OUT [TOOL...]. Runs each tool in OUT/TOOL, with no telemetry and no network.
here=$(dirname "$(realpath "$0")") python=$1 out=$2
shift 2
export MLFLOW_DISABLE_TELEMETRY=true DO_NOT_TRACK=true WANDB_MODE=offline \
    WANDB_ERROR_REPORTING=false HF_HUB_DISABLE_TELEMETRY=1 HF_HUB_OFFLINE=1 HF_DATASETS_OFFLINE=1 \
    PYTHONDONTWRITEBYTECODE=1 OMP_NUM_THREADS=1
[ $# -gt 0 ] || set -- $(ls "$here" | sed -n 's/^with_\(.*\)\.py$/\1/p')
for tool; do
    mkdir -p "$out/$tool"
    (cd "$out/$tool" && unshare -rn sh -c 'ip link set lo up && exec "$@"' - \
        "$python" "$here/with_$tool.py") >"$out/$tool.log" 2>&1
    echo "$tool: exit $?"
done
