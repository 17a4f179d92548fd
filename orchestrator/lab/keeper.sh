#!/bin/sh
# keeper.sh RECORD HUB...: runs the hub in namespaces of its own, and removes the lab's record and cgroups after it.
# The nodes' PID namespaces lie inside the hub's, so unshare returns only when the last process is gone.
record=$1
shift
# The inner shell stays as PID 1, to reap orphans.
unshare --net --mount --uts --ipc --pid --fork --kill-child sh -c '"$@"; exit' hub "$@"
if [ -d "${LAB_CGROUP:-}" ]; then find "$LAB_CGROUP" -type d -delete; fi
rm -f -- "$record"
