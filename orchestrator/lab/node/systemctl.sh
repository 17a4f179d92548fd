#!/bin/sh
# A lab node has no systemd. This starts and stops its three daemons under the name that pcs calls.
set -eu
action=${1:-}

# It returns at once, as systemd's does. The hub cuts the power, and the node rejoins the cluster by itself.
if [ "$action" = reboot ]; then
    setsid -f sh -c "systemctl stop corosync; fence_baton_lab -o reboot -n $(hostname)" </dev/null >/dev/null 2>&1
    exit 0
fi

[ $# -gt 1 ] || { echo "usage in the lab: systemctl start|stop|restart|is-active UNIT..., or reboot" >&2; exit 1; }
shift

for unit; do
    case ${unit%.service} in
    corosync) daemon=corosync options='' ;;
    pacemaker) daemon=pacemakerd options=--background ;;
    ssh | sshd) daemon=sshd options='' ;;
    *) echo "Unit $unit is not one of the lab's: corosync, pacemaker, ssh." >&2; exit 4 ;;
    esac
    case $action/$daemon in
    start/pacemakerd) "$0" start corosync ;;
    stop/corosync) "$0" stop pacemaker ;;
    esac
    case $action in
    start) env -i PATH="$PATH" PCMK_logfacility=daemon PCMK_logfile=/var/log/pacemaker/pacemaker.log \
        start-stop-daemon --start --quiet --oknodo ${options:+"$options"} --exec "/usr/sbin/$daemon" ;;
    stop) start-stop-daemon --stop --quiet --oknodo --retry TERM/1800 --exec "/usr/sbin/$daemon" ;;
    restart) "$0" stop "$unit" && "$0" start "$unit" ;;
    is-active | status)
        if start-stop-daemon --status --exec "/usr/sbin/$daemon"; then echo active; else echo inactive; exit 3; fi ;;
    is-enabled) echo enabled ;;
    *) echo "The lab's systemctl cannot $action." >&2; exit 1 ;;
    esac
done
