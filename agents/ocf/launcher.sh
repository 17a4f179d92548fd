#!/bin/sh
# Written by `baton install-agents`. Starts the agent, and answers by itself where that is
# needless or impossible: a stop that fails gets the node fenced.

name=@NAME@
# Empty if the program is the self-contained executable.
node=@NODE@
program=@PROGRAM@
notifications=@NOTIFICATIONS@
parameters=@PARAMETERS@
meta_data=@META_DATA@

resource=${OCF_RESOURCE_INSTANCE:-default}
resource=${resource%:*}
run=${BATON_RUNDIR:-/run/baton}/$resource

# A watcher that was started with other values gives up its place: Pacemaker does not always restart a member for a change.
export BATON_PARAMETERS=
for parameter in $parameters; do eval "BATON_PARAMETERS=\"\$BATON_PARAMETERS|\${OCF_RESKEY_$parameter:-}\""; done

fail() {
  echo "${OCF_EXIT_REASON_PREFIX:-ocf-exit-reason:}$2" >&2
  exit "$1"
}

# The pids of what the agent started for this resource: see agents/lib/system/daemons.ts.
daemons() {
  grep -lszxF "BATON_RESOURCE=$resource" /proc/[0-9]*/environ | while IFS=/ read -r _ _ pid _; do
    [ "$(readlink "/proc/$pid/ns/pid")" = "$(readlink /proc/self/ns/pid)" ] && echo "$pid"
  done
  for file in "$run"/adopted/*; do
    [ -f "$file" ] || continue
    read -r birth _ <"$file"
    pid=${file##*/}
    [ "$(sed 's/.*) Z .*//; s/.*) //' "/proc/$pid/stat" 2>/dev/null | cut -d' ' -f20)" = "${birth:-none}" ] && echo "$pid"
  done
}

# Prints the answer of the resource's watcher, and fails if there is none: see agents/ocf/serve-requests.ts.
ask_watcher() {
  [ -S "$run/watcher.ctl" ] || return 1
  ovs-appctl --timeout="${2:-2}" --target="$run/watcher.ctl" "$1" \
    "${OCF_RESKEY_CRM_meta_clone_max:-}$BATON_PARAMETERS" "${OCF_RESKEY_CRM_meta_timeout:-}" \
    "${OCF_RESKEY_CRM_meta_notify_promote_uname:-}" "${OCF_RESKEY_CRM_meta_notify_stop_uname:-}"
} 2>/dev/null

stop_daemons() {
  for signal in TERM TERM TERM TERM KILL KILL KILL KILL; do
    pids=$(daemons)
    [ -z "$pids" ] && exit 0
    for pid in $pids; do kill -s "$signal" "$pid" 2>/dev/null; done
    sleep 1
  done
  fail 1 "processes of $resource outlived SIGKILL"
}

case $1 in
meta-data)
  printf '%s' "$meta_data"
  exit 0
  ;;
notify)
  case " $notifications " in
  *" ${OCF_RESKEY_CRM_meta_notify_type:-}-${OCF_RESKEY_CRM_meta_notify_operation:-} "*) ;;
  *) exit 0 ;;
  esac
  ask_watcher wake >/dev/null && exit 0
  ;;
monitor)
  if [ "${OCF_RESKEY_CRM_meta_interval:-0}" != 0 ]; then
    result=$(ask_watcher monitor)
    case $result in 0 | 8) exit "$result" ;; esac
  fi
  ;;
promote | demote)
  # Clients wait for these, so a watcher that is there saves them the start of Node.js: see agents/ocf/run-in-watcher.ts.
  if [ -n "${OCF_RESKEY_CRM_meta_on_node:-}" ] && ask_watcher ping >/dev/null; then
    result=$(ask_watcher "$1" 86400) || fail 1 "the watcher ended in the middle of $1"
    case $result in
    0) exit 0 ;;
    ?*) fail "${result%% *}" "${result#* }" ;;
    esac
  fi
  ;;
start | stop | validate-all) ;;
*) fail 3 "no such action: $1" ;;
esac

unset NODE_OPTIONS NODE_EXTRA_CA_CERTS
action=$1
missing=
if [ -n "$node" ]; then
  [ -x "$node" ] || node=$(command -v node)
  [ -n "$node" ] || missing='Node.js is not installed'
  [ -r "$program" ] || missing="$program is missing: run baton install-agents"
  set -- "$node" "$program"
else
  [ -x "$program" ] || missing="$program is missing: install Baton again"
  set -- "$program" "agent:$name"
fi

if [ "$action" = stop ]; then
  [ -z "$missing" ] && "$@" stop && exit 0
  stop_daemons
fi
[ -z "$missing" ] && exec "$@" "$action"

case $action in
monitor)
  [ -z "$(daemons)" ] && exit 7
  fail 1 "$missing"
  ;;
notify) exit 0 ;;
*) fail 5 "$missing" ;;
esac
