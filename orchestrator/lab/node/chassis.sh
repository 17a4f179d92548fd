#!/bin/sh
# baton-lab-chassis ACTION: Open vSwitch, on its userspace datapath, and ovn-controller, on one of the lab's chassis.
#   start REMOTE ADDRESS   at boot: the Southbound's connection string, and this chassis's end of the tunnels
#   plug PORT MAC ADDRESS  gives a logical port a network namespace of its name
#   stop, restart          ovn-controller alone; its rows stay
#   update                 restarts all three daemons, on the lab's next system if it has one
# shellcheck disable=SC2016 # The inner shells expand their own arguments.
set -eu
NEXT=/run/baton-lab/next-usr
UPDATED=/etc/baton-lab-chassis-updated
CONF=/etc/openvswitch/conf.db
SCHEMA=/usr/share/openvswitch/vswitch.ovsschema
OVN_CTL=/usr/share/ovn/scripts/ovn-ctl
action=${1:-}

# Only these daemons see the next system, so that no login and no ping ends with the update.
if [ "$action" = update ] && [ -d $NEXT ]; then : >$UPDATED; fi
installed() {
    [ -e $UPDATED ] || { "$@"; return; }
    unshare --mount sh -c 'mount -n --bind "$0" /usr && exec "$@"' $NEXT "$@"
}

daemon() { installed "$@" --detach --no-chdir --pidfile --log-file -vconsole:off -vsyslog:off; }

end() {
    pid=$(cat "/run/openvswitch/$1.pid")
    ovs-appctl -t "$1" exit
    while [ -e "/proc/$pid" ]; do sleep 0.05; done
}

start_database() {
    if [ -e $CONF ]; then installed ovsdb-tool convert $CONF $SCHEMA; else installed ovsdb-tool create $CONF $SCHEMA; fi
    daemon ovsdb-server --remote=punix:/run/openvswitch/db.sock $CONF
}

case $action in
start)
    mkdir -p /run/openvswitch /run/ovn /dev/net
    mknod /dev/net/tun c 10 200
    # The kernel would answer for the tunnels' address on both links.
    echo 1 >/proc/sys/net/ipv4/conf/all/arp_ignore
    start_database
    ovs-vsctl --no-wait init -- set Open_vSwitch . "external_ids:system-id=chassis-$(hostname)" \
        "external_ids:ovn-remote=\"$2\"" external_ids:ovn-encap-type=geneve "external_ids:ovn-encap-ip=$3" \
        external_ids:ovn-bridge-datapath-type=netdev \
        -- --may-exist add-br br-phy -- set Bridge br-phy datapath_type=netdev -- --may-exist add-port br-phy eth1
    daemon ovs-vswitchd --disable-system
    ip link set eth1 up
    ip address add "$3/24" dev br-phy
    ip link set br-phy up
    installed $OVN_CTL start_controller --no-monitor ;;
plug)
    ip netns add "$2"
    ip link add "$2" up type veth peer name eth0 address "$3" mtu 1400 netns "$2"
    nsenter --net="/run/netns/$2" sh -ec 'ip address add "$0/24" dev eth0; ip link set eth0 up' "$4"
    ovs-vsctl --may-exist add-port br-int "$2" -- set Interface "$2" "external_ids:iface-id=$2" ;;
stop) ovn-appctl -t ovn-controller exit --restart ;;
restart) installed $OVN_CTL restart_controller --no-monitor ;;
update)
    end ovs-vswitchd
    end ovsdb-server
    start_database
    daemon ovs-vswitchd --disable-system
    installed $OVN_CTL restart_controller --no-monitor ;;
*) echo 'usage: baton-lab-chassis start REMOTE ADDRESS | plug PORT MAC ADDRESS | stop | restart | update' >&2 && exit 2 ;;
esac
