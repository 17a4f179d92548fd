import { DATA_FOLDERS, OVN_DATABASES, ovnFolders } from '../../../agents/lib/ovsdb/ovn-layout';
import type { Script } from '../../nodes/nodes';
import { EXPLAINED } from '../../nodes/stream';

// A member is asked with sh and Open vSwitch's own tools, so it needs neither Baton nor Node.js.

/** Seconds after which a server counts as busy. */
const ANSWER_LIMIT = 4;
/** How ovs-appctl ends when its time is up: by SIGALRM. */
const TIMED_OUT = 142;

/** Where the distribution's units get ovn-ctl's options: Debian's file, then Red Hat's. */
export const UNIT_SETTINGS = [
  'default/ovn-central',
  'sysconfig/ovn',
  'sysconfig/ovn-northd',
  'sysconfig/ovn-nb',
  'sysconfig/ovn-sb',
];

/**
 * `locate KEY [FILE]` sets $file, $sock, $ctl, $pidfile and, if the server's process can be seen, $pid and $words. A
 * running server is believed first, then the units' settings, then FILE, where it was seen before.
 */
const PRELUDE = `run=\${OVN_RUNDIR:-$1} data=\${OVN_DBDIR:-$2} schemas=\${OVN_PKGDATADIR:-$3} etc=\${OVN_SYSCONFDIR:-/etc}
others=$4; [ -z "$OVN_DBDIR" ] || others=
shift 4
fail() { echo "$*" >&2; exit ${EXPLAINED}; }
settings=$(cd "$etc" 2>/dev/null && grep -hsv '^[[:space:]]*#' ${UNIT_SETTINGS.join(' ')})
setting() {
  case $settings in *"$1="*) value=\${settings##*"$1="}; value=\${value#[\\"\\']}; value=\${value%%[[:space:]\\"\\'\\\\]*} ;; *) value= ;; esac
}
lives() { { read -r _ comm state _ <"/proc/$1/stat"; } 2>/dev/null && [ "$comm" = '(ovsdb-server)' ] && [ "$state" != Z ]; }
locate() {
  setting "--db-$1-sock"; sock=\${value:-$run/ovn$1_db.sock}
  setting "--db-$1-ctrl-sock"; ctl=\${value:-$run/ovn$1_db.ctl}
  setting "--db-$1-pidfile"; pidfile=\${value:-$run/ovn$1_db.pid}
  setting OVN_DBDIR
  for folder in $value "$data" $others "\${value:-$data}"; do file=$folder/ovn$1_db.db; [ -e "$file" ] && break; done
  setting "--db-$1-file"; file=\${value:-\${2:-$file}}
  pid= words=
  { read -r pid <"$pidfile"; } 2>/dev/null
  lives "$pid" || { pid=; return; }
  words=$(tr '\\0' '\\n' <"/proc/$pid/cmdline")
  for word in $words; do
    case $word in --unixctl=/*) ctl=\${word#*=} ;; --remote=punix:/*) [ -S "$sock" ] || sock=\${word#*:} ;; esac
  done
  last=\${words##*'
'}
  case $last in /*) [ ! -f "$last" ] || file=$last ;; esac
}
runs() { [ -n "$pid" ] || { [ -S "$ctl" ] && { ovs-appctl -T 1 -t "$ctl" version; [ $? != 1 ]; } >/dev/null 2>&1; }; }`;

/** Members are taken to be laid out as this machine is, unless their own environment says otherwise. */
export function onMember(text: string, args: string[] = [], patience?: number): Script {
  const { run, data, schemas, isDataGiven } = ovnFolders(process.env);
  const others = isDataGiven ? '' : DATA_FOLDERS.join(' ');
  return { text: `${PRELUDE}\n${text}`, args: [run, data, schemas, others, ...args], patience };
}

/** Prints `clustered` if this node has such a database, or has lost it and is set to join. A container may show its sockets and hide its files. */
export const DETECT = `${OVN_DATABASES.map(
  ({ key, name }) => `locate ${key}
if [ -r "$file" ]; then [ "$(head -c 13 "$file")" != 'OVSDB CLUSTER' ] || echo clustered
elif [ -S "$ctl" ]; then ovs-appctl -T ${ANSWER_LIMIT} -t "$ctl" cluster/sid ${name} >/dev/null 2>&1 && echo clustered
else setting --db-${key}-cluster-remote-addr; [ -z "$value" ] || echo clustered
fi`,
).join('\n')}
true`;

export const selectServerRow = (name: string, ...columns: string[]): string =>
  JSON.stringify(['_Server', { op: 'select', table: 'Database', where: [['name', '==', name]], columns }]);

const SELECT_RECORDS = JSON.stringify([
  OVN_DATABASES[0].name,
  { op: 'select', table: OVN_DATABASES[0].globalTable, where: [], columns: ['external_ids'] },
]);

/** Rows are quoted within a file's records, so nothing that a client has written can match. */
const IN_FILE =
  '"(prev_)?servers":\\{[^}]*\\}|"remote_addresses":\\[[^]]*\\]|"(local_address|server_id|cluster_id)":"[^"]*"|"prev_index":[0-9]+';

export const LEASE_FILE = '"$run/baton-lease"';

/**
 * Its output is in parts, each under a line `@@ NAME`. The records are read after the index, so they are no older. A
 * server that holds a write which it cannot commit answers no transaction, not even a select, but it does a monitor.
 */
export const PROBE = `command -v ovs-appctl >/dev/null || fail 'ovs-appctl is not installed there'
[ ! -d "$run" ] || [ -w "$run" ] || fail "only root may ask the servers in $run (see --ssh-user, --sudo)"
part() { printf '\\n@@ %s\\n' "$1"; shift; [ $# = 0 ] || printf '%s\\n' "$@"; }
query() { ovsdb-client -t ${ANSWER_LIMIT} --no-leader-only query "unix:$sock" "$1"; }
records() {
  part records; query '${SELECT_RECORDS}' && return
  part 'monitored records'; ovsdb-client -t 1 --no-leader-only -f json monitor "unix:$sock" ${OVN_DATABASES[0].name} ${OVN_DATABASES[0].globalTable} external_ids | head -n 1
}
probe() {
  locate "$1" "$3"
  part "$1 paths" "$file" "$sock" "$ctl" "$pidfile" "$schemas/ovn-$1.ovsschema"
  part "$1 words" "$words"
  [ -z "$pid" ] || { part "$1 program"; readlink "/proc/$pid/exe"; }
  setting "--db-$1-cluster-local-addr"; part "$1 local" "$value"
  setting "--db-$1-cluster-remote-addr"; part "$1 remote" "$value"
  before=\${settings%"--db-$1-cluster-local-addr="*}
  case \${before##*OVN_NORTHD_OPTS=} in
  *OVN_CTL_OPTS=*) part "$1 unit" "ovn-ovsdb-server-$1" ;;
  *_opts=* | *OPTIONS=*) part "$1 unit" "ovn-db@$1" ;;
  *) part "$1 unit" ovn-northd ;;
  esac
  part "$1 bytes"; stat -L -c %s "$file"
  part "$1 magic"; head -c 13 "$file"
  part "$1 installed"; cat "$schemas/ovn-$1.ovsschema"
  part "$1 status"; ovs-appctl -T ${ANSWER_LIMIT} -t "$ctl" cluster/status "$2"
  case $? in
  0 | 2) part "$1 state" running
    part "$1 version"; ovs-appctl -T ${ANSWER_LIMIT} -t "$ctl" version
    part "$1 storage"; ovs-appctl -T ${ANSWER_LIMIT} -t "$ctl" ovsdb-server/get-db-storage-status "$2"
    part "$1 row"; query "$4" && { [ "$1" != nb ] || records; }
    return ;;
  ${TIMED_OUT}) part "$1 state" busy ;;
  *) ! lives "$pid" || part "$1 state" busy ;;
  esac
  part "$1 file"; grep -aoE '${IN_FILE}' "$file"
}
{
${OVN_DATABASES.map(({ key, name }, at) => `probe ${key} ${name} "$${at + 1}" '${selectServerRow(name, 'connected', 'schema')}'`).join('\n')}
part host "\${HOSTNAME:-$(uname -n)}"
part ovs; ovsdb-server --version
part northd; ovn-northd --version
part 'running northd'; read -r pid <"$run/ovn-northd.pid" && ovs-appctl -T 1 -t "$run/ovn-northd.$pid.ctl" version
part heartbeat; cat ${LEASE_FILE}
part hold; grep '^# baton-hold' /usr/local/sbin/ovsdb-client
} 2>/dev/null
true`;
