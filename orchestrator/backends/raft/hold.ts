import { joinWords } from '../../core/decide/shell-words';

// ovn-ctl converts the whole cluster when it starts one member, and before 24.03 it cannot be told not to. Its
// options, its units and the schema files all belong to packages that the update replaces. But every version converts
// by calling `ovsdb-client`, so the hold is a file of that name which comes first on the PATH. It outlasts a reboot.

/** Where a node keeps the hold. No package owns a file there. */
export interface HoldPlaces {
  /** First on the PATH of systemd's units, and of root's logins. */
  programs: string;
  /** On Debian, ovn-ctl reads each file in it. That reaches a script with a PATH of its own, such as dpkg's. */
  hooks: string;
}

export const HOLD_PLACES: HoldPlaces = { programs: '/usr/local/sbin', hooks: '/lib/lsb/init-functions.d' };

const MARK = '# baton-hold';
const HEAD = `${MARK}: an update keeps this file until it ends. baton update --abort removes it too.`;

/** Set for Baton's own conversion. */
export const PASS_HOLD = 'BATON_CONVERTS=yes';

/** ovn-ctl's own limits, for the server to come up and for the conversion, add up to 70 s. */
const START_SECONDS = 80;
export const RELEASE_LIMIT = (START_SECONDS + 30) * 1000;

const FIND_REAL = `folders=$PATH:/usr/local/bin:/usr/sbin:/usr/bin
IFS=:
for folder in $folders; do
  real=$folder/\${0##*/}
  [ -x "$real" ] && ! grep -qs -m 1 -I '^${MARK}' "$real" && break
done
unset IFS`;

/** ovn-ctl is told that all is well, or its start would count as failed. Anyone else is told the truth. */
const buildClient = (databases: string[]): string => `#!/bin/sh
${HEAD}
converts=
[ -n "\${BATON_CONVERTS:-}" ] || for word; do
  [ "$word" = convert ] && converts=yes
  [ -n "$converts" ] && [ -f "$word" ] && case $(ovsdb-tool schema-name "$word") in ${databases.map((name) => joinWords([name])).join(' | ')})
    echo "ovsdb-client: not converted: an update by Baton holds the conversion back (see baton status)" >&2
    exec grep -qs ovn-ctl "/proc/$PPID/cmdline"
  esac
done
${FIND_REAL}
exec "$real" "$@"
`;

/** From 2.15 on, a server writes changes in a form that its older peers cannot read. */
const SERVER = `#!/bin/sh
${HEAD}
${FIND_REAL}
case "$* $("$real" --help)" in *ovn[ns]b*--disable-file-column-diff*) set -- --disable-file-column-diff "$@" ;; esac
exec "$real" "$@"
`;

const buildHook = (programs: string): string => `${HEAD}
case $0 in *ovn-ctl) PATH=${joinWords([programs])}:$PATH ;; esac
`;

const listFiles = ({ programs, hooks }: HoldPlaces): Record<'client' | 'server' | 'hook', string> => ({
  client: `${programs}/ovsdb-client`,
  server: `${programs}/ovsdb-server`,
  hook: `${hooks}/99-baton-hold`,
});

const IS_OWN = `own() { grep -qs -I '^${MARK}' "$1"; }`;

/** The client's file comes last and goes last, so that it shows a hold that is whole, and any part that is left. */
export function scriptHold(databases: string[], oldFormat: boolean, places = HOLD_PLACES): string {
  const { client, server, hook } = listFiles(places);
  return `set -e
${IS_OWN}
put() {
  if [ -e "$1" ] && ! own "$1"; then echo "$1 is in the way" >&2; exit 1; fi
  new=\${1%/*}/.baton-hold
  printf %s "$2" >"$new"; chmod 755 "$new"; sync "$new"; mv "$new" "$1"; sync "\${1%/*}"
}
mkdir -p ${joinWords([places.programs])}
[ ! -d ${joinWords([places.hooks])} ] || put ${joinWords([hook, buildHook(places.programs)])}
${oldFormat ? `put ${joinWords([server, SERVER])}` : ''}
put ${joinWords([client, buildClient(databases)])}`;
}

/** A unit counts as started while its ovn-ctl still has the conversion ahead. Past that, it only waits for its server. */
const AWAIT_STARTS = `starting() {
  for pid in $(pgrep -f '^[^ ]*sh [^ ]*ovn-ctl .*(start|run)_([ns]b_)?(ovsdb|northd)'); do
    [ "$(ps -o comm= --ppid "$pid")" = ovsdb-server ] || return 0
  done
  return 1
}
end=$(($(date +%s) + ${START_SECONDS}))
while starting || { sleep 0.2; starting; }; do
  [ "$(date +%s)" -lt "$end" ] || { echo 'ovn-ctl is still starting a server' >&2; exit 1; }
  sleep 0.2
done`;

/** `controls` are the control sockets of the servers that may now use the newer format. */
export function scriptRelease(controls: string[], places = HOLD_PLACES): string {
  const { client, server, hook } = listFiles(places);
  return `${IS_OWN}
${AWAIT_STARTS}
if own ${joinWords([server])}; then
  for control in ${joinWords(controls)}; do ovs-appctl -t "$control" ovsdb/file/column-diff-enable; done
fi
for file in ${joinWords([hook, server, client])}; do
  if own "$file"; then rm "$file" && sync "\${file%/*}" || exit 1; fi
done`;
}

/**
 * Prints `unreached:yes` if ovn-ctl would convert from where it cannot see the hold, as in a container. It converts
 * unless it has handed its process over to the server, or was told not to.
 */
export const scriptReach = ({ programs } = HOLD_PLACES): string =>
  `for pid in $(pgrep -f '^[^ ]*ovsdb-server .*ovn[ns]b'); do
  [ -d "/proc/$pid/root/proc" ] && ! [ "/proc/$pid/root"${joinWords([programs])} -ef ${joinWords([programs])} ] || continue
  case $(ps -ww -o args= -p "$pid" -p $(ps -o ppid= -p "$pid")) in
  *--no-db-cluster-schema-upgrade* | *--db-cluster-schema-upgrade=no*) ;;
  *ovn-ctl* | *--detach*) echo unreached:yes ;;
  esac
done`;
