import { messageOf } from '../../../agents/lib/system/errors';
import type { ObservedRaft } from '../../../schemas/observed';
import type { RaftDatabase, ServerPaths } from '../../../schemas/raft';
import { type Converter, requireMember } from '../../core/backend';
import { Halted } from '../../core/exit';
import { isAtLeast, writesDiffs } from '../../core/update/decide/raft';
import { PASS_HOLD, RELEASE_LIMIT, scriptHold, scriptReach, scriptRelease } from './hold';
import { onMember } from './node-script';
import type { Observer, RaftView } from './observe';

/** Seconds for a leader to answer. */
const ANSWER_LIMIT = 10;
/** Longer than the longest election timer, and than any compaction. */
const WORK_LIMIT = 30 * 60_000;

const SET_TIMER = `ovs-appctl -T ${ANSWER_LIMIT} -t "$1" cluster/change-election-timer "$2" "$3"`;
const CONVERT = `${PASS_HOLD} ovsdb-client convert "unix:$1" "$2"`;
const COMPACT = 'for control; do ovs-appctl -t "$control" ovsdb-server/compact || exit; done';
/** After a boot, northd starts a moment later than the servers. */
const TELL_NORTHD = `listens() { { read -r pid <"$run/ovn-northd.pid"; } 2>/dev/null && [ -S "$run/ovn-northd.$pid.ctl" ]; }
end=$(($(date +%s) + ${ANSWER_LIMIT}))
until listens; do [ "$1" = pause ] && [ "$(date +%s)" -lt "$end" ] || exit 0; sleep 0.1; done
ovs-appctl -T ${ANSWER_LIMIT} -t "$run/ovn-northd.$pid.ctl" "$1"`;

function locate(cluster: ObservedRaft, node: string, key: string): ServerPaths & Pick<RaftDatabase, 'name'> {
  const paths = requireMember(cluster, node).raft?.servers[key]?.paths;
  const name = cluster.raft.databases.find((each) => each.key === key)?.name;
  if (!paths || name === undefined) throw new Error(`${node} has not said where its ${key} server is`);
  return { ...paths, name };
}

const listControls = (cluster: ObservedRaft, node: string): string[] =>
  Object.values(requireMember(cluster, node).raft?.servers ?? {}).flatMap(({ state, paths }) =>
    state === 'running' ? paths.controlSocket : [],
  );

const listVersions = ({ members }: ObservedRaft): (string | undefined)[] =>
  members.map(({ report }) => report?.running.ovs ?? report?.installed.ovs);

const haltAs =
  (code: string, what: string) =>
  (error: unknown): never => {
    throw new Halted(code, `${what}: ${messageOf(error)}`);
  };

export function openConverter(observer: Observer): Converter {
  const run = (
    seen: RaftView,
    node: string,
    text: string,
    args: string[] = [],
    patience?: number,
  ): Promise<string> => observer.read(seen, node, { text, args, patience });
  return {
    async canHold(seen: RaftView, node) {
      return !(await run(seen, node, scriptReach())).includes('unreached');
    },
    async hold(seen: RaftView, node) {
      const names = seen.cluster.raft.databases.map(({ name }) => name);
      const oldFormat = listVersions(seen.cluster).some((version) => writesDiffs(version) === false);
      await run(seen, node, scriptHold(names, oldFormat)).catch(
        haltAs('cannot-hold', `cannot hold conversion back on ${node}`),
      );
    },
    async release(seen: RaftView, node) {
      const controls = listVersions(seen.cluster).every(writesDiffs) ? listControls(seen.cluster, node) : [];
      await run(seen, node, scriptRelease(controls), [], RELEASE_LIMIT).catch(
        haltAs('hold-left', `cannot remove the hold from ${node}`),
      );
    },
    async setTimer(seen: RaftView, node, key, milliseconds) {
      const { controlSocket, name } = locate(seen.cluster, node, key);
      await run(seen, node, SET_TIMER, [controlSocket, name, String(milliseconds)]);
    },
    async convert(seen: RaftView, node, key) {
      const { socket, schemaFile, name } = locate(seen.cluster, node, key);
      await run(seen, node, CONVERT, [socket, schemaFile], WORK_LIMIT).catch(
        haltAs('conversion-failed', `${node} has not confirmed the conversion of ${name}`),
      );
    },
    async prepareDowngrade(seen: RaftView, node) {
      // From 3.2 on, a conversion is logged without its data, and no older server can read that entry.
      if (!isAtLeast(requireMember(seen.cluster, node).report?.running.ovs, '3.2')) return;
      await run(seen, node, COMPACT, listControls(seen.cluster, node), WORK_LIMIT).catch(
        haltAs('stop-failed', `cannot compact the files of ${node} for an older Open vSwitch`),
      );
    },
    async tellNorthd(seen: RaftView, node, command) {
      await observer.read(seen, node, onMember(TELL_NORTHD, [command]));
    },
  };
}
