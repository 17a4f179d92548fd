#!/bin/sh
# pin.sh look|pin|unpin|restore [RELEASE]: whether this host's ovn-controller is pinned to northd's version.
# The host's own setting is kept beside Baton's, in the same transaction, so each action may be repeated or cut short.
# With RELEASE, such as 25.03, it exits 3 if an older ovn-controller runs, and restores only one that says its version.
set -euf
PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin
action=$1 release=${2:-}
KEY=ovn-match-northd-version
OWN=baton-own-

vsctl() { ovs-vsctl --timeout=10 --no-wait "$@"; }
get() { vsctl --if-exists get Open_vSwitch . "external_ids:$1"; }
list_keys() { echo "$ids" | grep -oE "(^\{|, )\"?$1[A-Za-z0-9_.-]*\"?=" | tr -d '{, "=' || true; }

version=$(ovn-appctl -T 5 -t ovn-controller version 2>/dev/null | sed -nE '1s/.* ([0-9]{2}\.[0-9]{2})\..*/\1/p')
[ -z "$version" ] || echo "version:$version"
if [ -n "$release" ] && [ -n "$version" ] && [ "$(echo "$version" | tr -d .)" -lt "$(echo "$release" | tr -d .)" ]; then
    echo "ovn-controller $version is running, which is older than $release" >&2
    exit 3
fi

# Where Open vSwitch is out of reach, Baton has never changed anything.
if ! ids=$(vsctl get Open_vSwitch . external_ids 2>/dev/null); then
    [ "$action" = pin ] || exit 0
    vsctl get Open_vSwitch . external_ids >/dev/null
    exit 1
fi
# A key that ends in a chassis's name outranks the plain one.
keys=$(list_keys $KEY-)
keys=${keys:-$KEY}

case $action in
look)
    echo "id:$(get system-id | tr -d '"')"
    sed 's/^/id:/' "${OVN_SYSCONFDIR:-/etc}/ovn/system-id-override" 2>/dev/null && echo
    list_keys ovn-bridge- | sed -E '/^ovn-bridge-(mappings|datapath-type|remote)/d; s/^ovn-bridge-/id:/'
    for key in $keys; do echo "pinned:$(get "$key" | tr -d '"')"; done ;;
pin | unpin)
    if [ "$action" = pin ]; then wanted=true; else wanted=false; fi
    for key in $keys; do
        own=$(get "$key")
        case $own in \"[Tt][Rr][Uu][Ee]\" | [Tt][Rr][Uu][Ee]) now=true ;; *) now=false ;; esac
        [ $now != $wanted ] || continue
        [ -z "$(get "$OWN$key")" ] || own=$(get "$OWN$key")
        vsctl set Open_vSwitch . "external_ids:$OWN$key=${own:-unset}" "external_ids:$key=$wanted"
        echo "changed:$key"
    done ;;
restore)
    if [ -n "$release" ] && [ -z "$version" ]; then saved=; else saved=$(list_keys $OWN$KEY); fi
    for key in $saved; do
        own=$(get "$key")
        if [ "$own" = unset ]; then set -- remove Open_vSwitch . external_ids "${key#"$OWN"}"
        else set -- set Open_vSwitch . "external_ids:${key#"$OWN"}=$own"; fi
        vsctl "$@" -- remove Open_vSwitch . external_ids "$key"
        echo "changed:${key#"$OWN"}"
    done ;;
*) echo "pin.sh cannot $action" >&2 && exit 2 ;;
esac

ids=$(vsctl get Open_vSwitch . external_ids)
list_keys $OWN$KEY | sed 's/^/saved:/'
