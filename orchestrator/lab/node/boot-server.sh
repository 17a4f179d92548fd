#!/bin/sh
# boot-server.sh NAME DISK SHARED: boots the systemd on DISK, in the network namespace NAME. Run it in a mount
# namespace of its own. It becomes the parent of the node's PID 1, and exits with 133 if that asks for a reboot.
set -eu
name=$1 disk=$2 shared=$3 group=$LAB_CGROUP/$1

if [ -d "$group" ]; then find "$group" -type d -delete; fi
mkdir -p "$group"
echo $$ >"$group/cgroup.procs"
# The host may run cgroup v1 beside v2, and may have no systemd.
mount -n --bind "$(findmnt --noheadings --first-only --types cgroup2 --output TARGET)" /sys/fs/cgroup
mount -n --mkdir -t tmpfs tmpfs /run/systemd

export SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1
exec systemd-nspawn --quiet --boot --directory="$disk" --machine="$name" --register=no --keep-unit \
    --network-namespace-path="/run/netns/$name" --capability=CAP_IPC_LOCK,CAP_NET_ADMIN --bind="$shared" \
    --resolv-conf=off --timezone=off --link-journal=no --console=read-only >>"$disk/var/log/boot.log"
