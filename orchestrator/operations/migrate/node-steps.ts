import { CLUSTER_MAGIC, MAGIC } from '../../../agents/lib/ovsdb/database-file';
import { keyOptions, connectTarget } from '../../../agents/lib/ovsdb/targets';
import type { Migration } from '../../../schemas/migration';
import { BESIDE, placeFiles } from '../../backends/raft/found';
import { onMember, selectServerRow } from '../../backends/raft/node-script';
import { splitAnswers } from '../../core/decide/answers';
import { BEGIN, END, formatNorthdOptions, formatRaftSettings, readSiteOptions } from './settings';
import type { Run } from './run';

// What a migration does on a node. Each may be repeated.

export const SERVER_UNITS = 'ovn-ovsdb-server-nb ovn-ovsdb-server-sb';

const SETTINGS = '/etc/default/ovn-central';
/** With it, stopping northd's unit no longer stops the databases. */
const NORTHD_OPTIONS = '/etc/ovn/ovn-northd-db-params.conf';
const TURN = '/var/lib/baton/migration-turn';
/** A busy server takes its time to exit. */
const LIMIT = 15 * 60_000;

/** One script runs at a time, and none of a run that a later one has been here before. */
const IN_TURN = `PATH=$PATH:/usr/sbin
mkdir -p "$(dirname ${TURN})" && exec 9>>${TURN} && flock 9 || exit
[ "$1" -ge "$(tail -n 1 ${TURN} | grep . || echo 0)" ] || fail 'another baton migrate has taken over'
echo "$1" >${TURN}; shift
is_masked() { [ "$(systemctl show --property=LoadState --value "$1")" = masked ]; }
put() {
  mkdir -p "\${1%/*}" && cat >"$1.baton" && chmod 644 "$1.baton" && { [ ! -e "$1" ] || chmod --reference="$1" "$1.baton"; } &&
    sync "$1.baton" && mv -f "$1.baton" "$1" && sync "\${1%/*}" || exit
}
site_settings() { [ ! -e ${SETTINGS} ] || awk '$0 == "${BEGIN}" { ours = 1 } !ours; $0 == "${END}" { ours = 0 }' ${SETTINGS}; }`;

const act = ({ shell, turn }: Run, node: string, text: string, args: string[] = []): Promise<string> =>
  shell.read(node, onMember(`${IN_TURN}\n${text}`, [String(turn), ...args], LIMIT));

/** The mask reaches the disk first, so that not even a power cut starts them again. Every member stops, so none hands over. */
const STOP_RAFT = `systemctl mask --now ${SERVER_UNITS} && sync -f /etc/systemd/system || exit
for key in nb sb; do locate $key; ! runs || fail 'something else than its units runs its servers'; done`;

export const stopRaft = (run: Run, node: string): Promise<string> => act(run, node, STOP_RAFT);

const START_SERVERS = `systemctl unmask ${SERVER_UNITS} $also || exit
systemctl reset-failed ${SERVER_UNITS} 2>/dev/null
systemctl start ${SERVER_UNITS} || exit`;

/** ovn-ctl would make a new cluster of any other file. */
const RESUME_RAFT = `for file; do [ "$(head -c 13 -- "$file")" = 'OVSDB CLUSTER' ] || fail "$file is not of a cluster"; done
also=
${START_SERVERS}
sync -f /etc/systemd/system`;

/** The units' settings, northd's, and whether northd was Pacemaker's to run. */
const GIVE_TO_RAFT = `settings=$(site_settings) || exit
printf '%s\\n%s\\n' "$settings" "$1" | put ${SETTINGS} || exit
echo "$2" | put ${NORTHD_OPTIONS} || exit
also="ovn-central \${3:+ovn-northd}"
${START_SERVERS}
is_masked ovn-northd || systemctl restart ovn-northd || exit
systemctl enable --now ovn-central && sync -f /etc/systemd/system`;

/** northd's settings, and whether northd is to be Pacemaker's to run. */
const GIVE_TO_PACEMAKER = `[ -z "$2" ] || systemctl mask --now ovn-northd ovn-central || exit
if [ -z "$1" ]; then rm -f ${NORTHD_OPTIONS}; else echo "$1" | put ${NORTHD_OPTIONS} || exit; fi
! systemctl is-active --quiet ovn-northd || systemctl restart ovn-northd || exit
if grep -qsxF '${BEGIN}' ${SETTINGS}; then settings=$(site_settings) && printf '%s\\n' "$settings" | put ${SETTINGS} || exit; fi
sync -f /etc/systemd/system`;

/** The file that a run stages its copy for, in place of `file` itself. */
export const nameForTurn = (file: string, turn: number): string => `${file}.migrate-${turn}`;

const DISCARD = 'rm -f -- "$own/${file##*/}".migrate-*';

/**
 * How the new files begin, the turn that staged them, and `KEY=FILE` for each database. The agent's copy of the records
 * goes, since it would be taken for a later state than any CIB that has been made since.
 */
const FIND_STAGED = `${BESIDE}
magic=$1 turn=$2; shift 2
for pair; do
  beside "\${pair#*=}.migrate-$turn"; copy=$staged
  beside "\${pair#*=}"
  [ "$(head -c \${#magic} -- "$file")" != "$magic" ] || continue
  [ ! -e "$copy" ] || mv -fT -- "$copy" "$staged" || exit
  [ "$(head -c \${#magic} -- "$staged")" = "$magic" ] || fail "$copy is gone"
  ${DISCARD} "$own"/*.records.json
  echo "staged:\${pair%%=*}"
done`;

/** After a turn back. It never fails: what it misses, the next migration removes. */
export async function discardCopies(run: Run, { members }: Migration): Promise<void> {
  const script = `${BESIDE}\nfor each; do beside "$each"; ${DISCARD}; done`;
  await Promise.allSettled(members.map(({ node, files }) => act(run, node, script, Object.values(files))));
}

/** Gives a node its new files, and to the side that is to run them. After a turn back it only starts the old side. */
export async function handOver(run: Run, record: Migration, node: string): Promise<void> {
  const { shell, spec } = run;
  const files = Object.entries(record.members.find((member) => member.node === node)?.files ?? {});
  if (record.stage === 'returning') {
    await act(
      run,
      node,
      RESUME_RAFT,
      files.map(([, file]) => file),
    );
    return;
  }
  const read = (file: string): Promise<string> =>
    shell.read(node, { text: '[ ! -e "$1" ] || cat "$1"', args: [file] });
  const staging = [
    record.to === 'raft' ? CLUSTER_MAGIC : MAGIC,
    String(record.copies?.turn),
    ...files.map((pair) => pair.join('=')),
  ];
  const [found, settings, northd] = await Promise.all([
    act(run, node, FIND_STAGED, staging),
    read(SETTINGS),
    read(NORTHD_OPTIONS),
  ]);
  const forNorthd = [formatNorthdOptions(record, spec, northd), spec.companion ? 'managed' : ''];
  // Pacemaker may start a member as soon as its files are there, and RAFT's units must not before.
  if (record.to === 'pacemaker') await act(run, node, GIVE_TO_PACEMAKER, forNorthd);
  const staged = files.filter(([key]) => splitAnswers(found)('staged').includes(key));
  if (staged.length > 0) await placeFiles(shell, node, Object.fromEntries(staged), new Date());
  if (record.to === 'raft')
    await act(run, node, GIVE_TO_RAFT, [
      formatRaftSettings(record, node, spec, readSiteOptions(settings)),
      ...forNorthd,
    ]);
}

/** Whether a client on `node` that insists on the leader is served by the VIP, for each database. */
export async function doesVipLead({ shell, spec }: Run, node: string): Promise<boolean> {
  const asked = spec.databases.map(({ name, clientPort, tls }) => {
    const args = [
      ...keyOptions(tls),
      'query',
      connectTarget(spec.vip, clientPort, tls),
      selectServerRow(name, 'leader'),
    ];
    return shell.read(node, { text: 'ovsdb-client -t 10 --no-leader-only "$@"', args }).catch(() => '');
  });
  return (await Promise.all(asked)).every((answer) => answer.includes('"leader":true'));
}
