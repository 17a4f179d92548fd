#!/bin/sh
# ovn-unit start|stop|pid UNIT: runs one of OVN's units from the package's own unit file, for the lab's systemctl.
set -eu
action=$1 unit=$2 record=/run/lock/$2.pid

setting() { systemctl cat "$unit" | sed -n "s/^$1=-\{0,1\}//p"; }

run() {
    for file in $(setting EnvironmentFile); do
        # shellcheck disable=SC1090
        if [ -e "$file" ]; then set -a && . "$file" && set +a; fi
    done
    env -i PATH="$PATH" OVN_CTL_OPTS="${OVN_CTL_OPTS:-}" sh -c "exec $(setting "$1" | tail -n 1)"
}

# A unit that forks is known by its own pidfile, and any other by its supervisor's.
main=$record
if [ "$(setting Type)" = forking ]; then main=$(setting PIDFile | sed 's,%t,/run,'); fi
is_active() { start-stop-daemon --status --pidfile "$main"; }

case $action in
pid) is_active && cat "$main" ;;
start)
    if is_active; then exit 0; fi
    rm -f "$record.stopping"
    # It gets none of the caller's files, locks or signals.
    start-stop-daemon --start --background --make-pidfile --pidfile "$record" --startas "$0" -- supervise "$unit"
    for _ in $(seq 200); do if is_active; then exit 0; else sleep 0.05; fi; done
    echo "Job for $unit.service failed: see /var/log/ovn/units.log." >&2
    exit 1 ;;
stop)
    is_active || exit 0
    session=$(ps -o sid= -p "$(cat "$main")" | tr -d ' ')
    : >"$record.stopping"
    (run ExecStop) >>/var/log/ovn/units.log 2>&1 || :
    pkill --session "$session" || exit 0
    for _ in $(seq 300); do if pgrep --session "$session" >/dev/null; then sleep 0.05; else exit 0; fi; done
    pkill -KILL --session "$session" || : ;;
supervise)
    exec >>/var/log/ovn/units.log 2>&1
    # Restart=on-failure, for which TERM is no failure, and systemd's limit of five quick starts.
    starts=0
    while [ $((starts += 1)) -le 5 ] && [ ! -e "$record.stopping" ]; do
        began=$(date +%s) code=0
        (run ExecStart) || code=$?
        case $code in 0 | 143) break ;; esac
        if [ $(($(date +%s) - began)) -ge 10 ]; then starts=0; fi
        sleep 0.1
    done
    rm -f "$record" ;;
esac
