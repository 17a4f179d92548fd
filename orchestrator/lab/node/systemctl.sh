#!/bin/sh
# A plain lab node has no systemd. This runs its daemons under the name that pcs and Baton call.
set -eu
OVN_UNIT=/usr/lib/baton-lab/ovn-unit
OVN_PARTS='ovn-ovsdb-server-nb ovn-ovsdb-server-sb ovn-northd'
UNITS=/etc/systemd/system
WANTED=$UNITS/multi-user.target.wants

action='' units='' properties='' now='' bare='' quiet=''
while [ $# -gt 0 ]; do
    case $1 in
    --now) now=yes ;;
    --value) bare=yes ;;
    --quiet | -q) quiet=yes ;;
    --property=*) properties="$properties,${1#*=}" ;;
    --property | -p) properties="$properties,$2" && shift ;;
    -*) ;;
    *) if [ -z "$action" ]; then action=$1; else units="$units ${1%.service}"; fi ;;
    esac
    shift
done

is_masked() { [ "$(readlink "$UNITS/$1.service")" = /dev/null ]; }
is_enabled() { [ -L "$WANTED/$1.service" ]; }

case $action in
reboot)
    # It returns at once, as systemd's does. The hub cuts the power, and the node rejoins the cluster by itself.
    setsid -f sh -c "systemctl stop corosync ovn-central; fence_baton_lab -o reboot -n $(hostname)" </dev/null >/dev/null 2>&1
    exit 0 ;;
default)
    for unit in ovn-central corosync pacemaker; do
        if is_enabled $unit && ! is_masked $unit; then "$0" start $unit; fi
    done
    exit 0 ;;
daemon-reload | reset-failed) exit 0 ;;
esac
[ -n "$units" ] || { echo "usage in the lab: systemctl start|stop|restart|is-active UNIT..., or reboot" >&2; exit 1; }

is_active() {
    case $unit in
    ovn-central) [ -e /run/lock/ovn-central ] ;;
    ovn-*) $OVN_UNIT pid "$unit" >/dev/null ;;
    *) start-stop-daemon --status --exec "/usr/sbin/$daemon" ;;
    esac
}

start() {
    if is_masked "$unit"; then echo "Failed to start $unit.service: Unit $unit.service is masked." >&2 && exit 1; fi
    case $unit in
    ovn-central)
        : >/run/lock/ovn-central
        for part in $OVN_PARTS; do is_masked "$part" || "$0" start "$part"; done ;;
    ovn-*) $OVN_UNIT start "$unit" ;;
    *)
        if [ "$unit" = pacemaker ]; then "$0" start corosync; fi
        env -i PATH="$PATH" PCMK_logfacility=daemon PCMK_logfile=/var/log/pacemaker/pacemaker.log \
            start-stop-daemon --start --quiet --oknodo ${options:+"$options"} --exec "/usr/sbin/$daemon" ;;
    esac
}

stop() {
    case $unit in
    ovn-central) "$0" stop ovn-northd ovn-ovsdb-server-nb ovn-ovsdb-server-sb && rm -f /run/lock/ovn-central ;;
    ovn-*) $OVN_UNIT stop "$unit" ;;
    *)
        if [ "$unit" = corosync ]; then "$0" stop pacemaker; fi
        start-stop-daemon --stop --quiet --oknodo --retry TERM/1800 --exec "/usr/sbin/$daemon" ;;
    esac
}

print_unit() {
    cat "/lib/systemd/system/$unit.service"
    for file in "$UNITS/$unit.service.d"/*.conf; do if [ -e "$file" ]; then cat "$file"; fi; done
}

find_property() {
    case $1/${daemon:+known} in
    Id/*) echo "$unit.service" ;;
    LoadState/) echo not-found ;;
    ActiveState/) echo inactive ;;
    SubState/) echo dead ;;
    LoadState/*) if is_masked "$unit"; then echo masked; else echo loaded; fi ;;
    ActiveState/*) if is_active; then echo active; else echo inactive; fi ;;
    SubState/*) if is_active; then echo running; else echo dead; fi ;;
    UnitFileState/known)
        if is_masked "$unit"; then echo masked; elif is_enabled "$unit"; then echo enabled; else echo disabled; fi ;;
    MainPID/known) $OVN_UNIT pid "$unit" || echo 0 ;;
    ExecStart/known) print_unit | sed -n 's/^ExecStart=//p' | tail -n 1 ;;
    EnvironmentFiles/known) print_unit | sed -n 's/^EnvironmentFile=-\(.*\)/\1 (ignore_errors=yes)/p' ;;
    esac
}

for unit in $units; do
    options=''
    case $unit in
    corosync) daemon=corosync ;;
    pacemaker) daemon=pacemakerd options=--background ;;
    ssh | sshd) daemon=sshd ;;
    ovn-central | ovn-northd | ovn-ovsdb-server-[ns]b) daemon=ovn-ctl ;;
    *)
        daemon=''
        [ "$action" = show ] || { echo "Unit $unit is not one of the lab's: corosync, pacemaker, ssh and OVN's." >&2; exit 4; } ;;
    esac
    case $action in
    start) start ;;
    stop) stop ;;
    restart) stop && start ;;
    is-active | status)
        state=$(find_property ActiveState)
        [ -n "$quiet" ] || echo "$state"
        [ "$state" = active ] || exit 3 ;;
    is-enabled)
        state=$(find_property UnitFileState)
        [ -n "$quiet" ] || echo "$state"
        [ "$state" = enabled ] || exit 1 ;;
    enable) ln -sf "/lib/systemd/system/$unit.service" "$WANTED" && if [ -n "$now" ]; then start; fi ;;
    disable) rm -f "$WANTED/$unit.service" && if [ -n "$now" ]; then stop; fi ;;
    mask) if [ -n "$now" ]; then stop; fi && ln -sf /dev/null "$UNITS/$unit.service" ;;
    unmask) if is_masked "$unit"; then rm "$UNITS/$unit.service"; fi ;;
    cat) print_unit ;;
    show)
        for property in $(echo "$properties" | tr , ' '); do
            if [ -n "$bare" ]; then find_property "$property"; else echo "$property=$(find_property "$property")"; fi
        done ;;
    *) echo "The lab's systemctl cannot $action." >&2; exit 1 ;;
    esac
done
