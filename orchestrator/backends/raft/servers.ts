import { OVN_DATABASES } from '../../../agents/lib/ovsdb/ovn-layout';
import { messageOf } from '../../../agents/lib/system/errors';
import { type Backend, type MemberCommands, type NodeCheck, requireMember } from '../../core/backend';
import { type Answers, splitAnswers } from '../../core/decide/answers';
import { joinWords } from '../../core/decide/shell-words';
import { Halted, Refusal } from '../../core/exit';
import { Nodes } from '../../nodes/nodes';
import { onMember } from './node-script';
import type { Observer, RaftView } from './observe';

// Stopping and starting a member's servers.

const KEYS = OVN_DATABASES.map(({ key }) => key);
/** A server may have a conversion to finish before it reads `exit`, and a large file to load before it has started. */
const LIMIT = 15 * 60_000;

/**
 * `unit KEY` sets $unit to the one that runs that database, if any: Debian's, by its present name or its older one,
 * Red Hat's own for it, or Red Hat's for northd, which runs both while it is `managing` them.
 */
const FIND_UNIT = `shows() { systemctl show --property="$2" "$1.service" 2>/dev/null | grep -qE "^$2=$3"; }
managing() {
  case $settings in *--ovn-manage-ovsdb=no* | *--no-ovn-manage-ovsdb*) return 1 ;; esac
  [ ! -e "$etc/ovn/ovn-northd-db-params.conf" ] &&
    shows ovn-northd ExecStart '.*start_northd' && ! shows ovn-northd ExecStart '.*manage-ovsdb=no'
}
unit() {
  for unit in "ovn-ovsdb-server-$1" "ovn-$1-ovsdb"; do shows "$unit" LoadState loaded && return; done
  unit=ovn-db@$1; shows "$unit" UnitFileState enabled && return
  unit=ovn-northd; managing && return
  unit=; return 1
}`;

/**
 * A leader hands over on `exit`, and on SIGTERM it does not. ovn-ctl gives a server one second to answer before it
 * sends that, so the servers are gone before any unit is stopped. No unit restarts a server that exits with 0.
 */
const EXIT = `leave() {
  locate "$1"
  runs || return 0
  until ovs-appctl -t "$ctl" exit >/dev/null 2>&1; do lives "$pid" || return 0; sleep 0.1; done
  if [ -n "$pid" ]; then while lives "$pid"; do sleep 0.05; done; else while runs; do sleep 0.05; done; fi
}
${KEYS.map((key) => `leave ${key} &`).join('\n')}
wait`;

const STOP_UNITS = `${FIND_UNIT}
for key in ${KEYS.join(' ')}; do ! unit $key || systemctl stop "$unit" || exit; done`;

/** Its arguments are where the files were last seen. */
const SURVEY = KEYS.map(
  (key, at) => `locate ${key} "$${at + 1}"
if runs; then echo running:${key}; elif [ ! -e "$file" ]; then echo "missing:$file"; fi`,
).join('\n');

/**
 * Its arguments are the keys of the servers that do not run. Stopping Debian's northd stops the databases too, so it
 * takes up its new program now, while they are down. A unit may count as active although its server has exited.
 */
const START_UNITS = `${FIND_UNIT}
units=
for key; do
  unit "$key" || fail 'no unit runs its databases: give --start-command'
  case $units in *" $unit"*) ;; *) units="$units $unit" ;; esac
done
if [ "$unit" = ovn-northd ]; then
  [ $# = ${KEYS.length} ] || fail "ovn-northd's unit runs both databases, and only one is down: restart that unit"
elif [ $# = ${KEYS.length} ] && shows ovn-northd ActiveState active && ! managing; then
  systemctl restart ovn-northd
fi
systemctl reset-failed $units 2>/dev/null
systemctl restart $units`;

/** A package's units may be there, while a script or a container runs the servers. */
const CHECK = `${FIND_UNIT}
for key in ${KEYS.join(' ')}; do
  locate $key
  unit $key && { ! runs || shows "$unit" ActiveState active; } || echo "unitless:$key"
done`;

export function checkNode({ startCommand }: MemberCommands = {}): NodeCheck {
  const { text, args } = onMember(CHECK);
  return {
    script: joinWords(['sh', '-c', text, 'baton', ...args]),
    judge(node, said) {
      if (startCommand !== undefined || splitAnswers(said)('unitless').length === 0) return [];
      const why = `no unit of the distribution's runs the databases on ${node}: give --start-command, and --stop-command if something would restart them`;
      throw new Refusal({ code: 'no-start-command', why });
    },
  };
}

/**
 * The command may hold a secret, so it goes as an update's does. Its output goes to a file, since ssh would wait for
 * a server that kept the pipe open.
 */
async function runCommand(observer: Observer, node: string, flag: string, command: string): Promise<void> {
  const script = `PATH=/usr/local/sbin:$PATH:/usr/sbin; output=$(mktemp) || exit
(eval ${joinWords([command])}) >"$output" 2>&1; status=$?
tail -n 20 "$output" >&2; rm -f "$output"; exit $status`;
  const answer = await new Nodes(observer.login).ask(node, script, LIMIT);
  if ('error' in answer) throw new Error(`${flag} failed: ${answer.error}`);
}

export function controlServers(observer: Observer): Pick<Backend, 'stopMember' | 'startMember'> {
  const run = (seen: RaftView, node: string, text: string, args: string[] = []): Promise<string> =>
    observer.read(seen, node, onMember(text, args, LIMIT));
  const recallFiles = (seen: RaftView, node: string): string[] =>
    observer.survey.recallFiles(seen.nodes[node]?.route ?? node);
  const survey = async (seen: RaftView, node: string): Promise<Answers> =>
    splitAnswers(await run(seen, node, SURVEY, recallFiles(seen, node)));

  async function stop(
    seen: RaftView,
    node: string,
    { stopCommand, startCommand }: MemberCommands,
  ): Promise<void> {
    await run(seen, node, EXIT);
    if (stopCommand !== undefined) await runCommand(observer, node, '--stop-command', stopCommand);
    else if (startCommand === undefined) await run(seen, node, STOP_UNITS);
    if ((await survey(seen, node))('running').length === 0) return;
    throw new Error('something has started its servers again; give a --stop-command that keeps them stopped');
  }

  async function start(seen: RaftView, node: string, { startCommand }: MemberCommands): Promise<void> {
    const answers = await survey(seen, node);
    const down = KEYS.filter((key) => !answers('running').includes(key));
    if (down.length === 0) return;
    // A container may keep its files out of sight, so one that was never seen is not missed.
    const lost = answers('missing').find(
      (file) => startCommand === undefined || recallFiles(seen, node).includes(file),
    );
    if (lost !== undefined)
      throw new Error(
        `${lost} is gone, and a start could found a new cluster; run baton member reseed ${node}`,
      );
    if (startCommand === undefined) await run(seen, node, START_UNITS, down);
    else await runCommand(observer, node, '--start-command', startCommand);
  }

  const explained =
    (verb: string, act: typeof stop) => async (seen: RaftView, given: string, commands: MemberCommands) => {
      const { node } = requireMember(seen.cluster, given);
      await act(seen, node, commands).catch((error: unknown) => {
        throw new Halted(`${verb}-failed`, `cannot ${verb} the member on ${node}: ${messageOf(error)}`);
      });
    };
  return { stopMember: explained('stop', stop), startMember: explained('start', start) };
}
