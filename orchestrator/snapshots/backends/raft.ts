import { rm } from 'node:fs/promises';
import { isOwnKey } from '../../../agents/lib/ovsdb/compare-rows';
import { OVN_DATABASES } from '../../../agents/lib/ovsdb/ovn-layout';
import { Damage } from '../../../agents/lib/ovsdb/records';
import { formatJson } from '../../../schemas/json';
import { Locations } from '../../../schemas/location';
import { reduceSchema } from '../../../schemas/ovsdb-schema';
import { type RaftDatabase, RECORD_PREFIX } from '../../../schemas/raft';
import { readRecord } from '../../../schemas/record';
import { specify } from '../../backends/raft/backend';
import { identifyClustered } from '../../backends/raft/decide/node-answer';
import { fetchInstalled, fetchLog } from '../../backends/raft/files';
import { dropEphemeral } from '../../backends/raft/found';
import type { RaftView } from '../../backends/raft/observe';
import { putRecord } from '../../backends/raft/store';
import { requireMember } from '../../core/backend';
import { findMember } from '../../core/decide/members';
import { Refusal } from '../../core/exit';
import type { SchemaText } from '../../core/schemas/files';
import { listRaftSources } from '../decide/sources';
import { flatten, type Flattening } from '../files/flatten';
import { appendOwnKeys } from '../files/position';
import { scanFile } from '../files/scan';
import { judgeRaft } from '../rehearsal/decide/judge';
import { measureRoom } from '../rehearsal/room';
import type { SnapshotBackend, Order, Stage } from './backend';

const LOCATIONS_KEY = 'locations';
const NO_MAJORITY = { code: 'no-master', why: 'there is no majority, so no copy is known to be current' };

const findDatabase = ({ cluster }: RaftView, key: string): RaftDatabase | undefined =>
  cluster.raft.databases.find((each) => each.key === key);

/** All that the leader had applied at the look, and nothing that is not committed. */
async function copyCommitted(seen: RaftView, order: Order, respell?: Flattening['respell']): Promise<void> {
  const { source, database, to, signal } = order;
  const { cid, index = 0 } = findDatabase(seen, database.key) ?? {};
  const clustered = `${to}.raft`;
  try {
    const log = await fetchLog(seen, { node: source.member.node, key: database.key }, clustered, signal);
    if (log.damage !== undefined) throw new Damage(`it is damaged: ${log.damage}`);
    if (log.cid !== cid) throw new Error('it is of another cluster');
    if (log.commitIndex < index) throw new Error(`it is at ${log.commitIndex}, and the leader at ${index}`);
    await flatten(clustered, log, to, { through: log.commitIndex, respell, signal });
  } finally {
    await rm(clustered, { force: true });
  }
}

/**
 * It is written under the package's own schema where that is the live one, so that Pacemaker's agent has nothing to
 * convert. The records tell of this cluster at this time, and must not come back with a restore.
 */
async function copyAsSnapshot(seen: RaftView, order: Order): Promise<void> {
  const { source, database, to, signal } = order;
  const installed = await fetchInstalled(seen, source.member.node, database.key).catch(() => '');
  const { hash } = identifyClustered(installed) ?? {};
  await copyCommitted(seen, order, (live) => (identifyClustered(live)?.hash === hash ? installed : live));
  const scan = await scanFile(to, database, signal);
  if ([...(scan.row?.map.keys() ?? [])].some(isOwnKey)) await appendOwnKeys(to, scan, database, {});
}

function adapt({ text, origin }: Pick<SchemaText, 'text' | 'origin'>): SchemaText {
  const raw = dropEphemeral(text.replace(/^\uFEFF/, ''));
  return { schema: reduceSchema(raw), text: formatJson(raw), origin };
}

const openStage = (seen: RaftView): Stage => ({
  findLive(key) {
    const { live } = findDatabase(seen, key) ?? {};
    if (!live || !seen.cluster.quorum) throw new Refusal(NO_MAJORITY);
    return live;
  },
  listSources: (here) => listRaftSources(seen.cluster, here),
  async copy(order) {
    const { database, to, signal } = order;
    await copyCommitted(seen, order);
    // Only the loss of a key in the global row shows that a conversion has failed.
    await appendOwnKeys(to, await scanFile(to, database, signal), database, {
      [`${RECORD_PREFIX}rehearsal`]: '',
    });
  },
  readInstalled(given) {
    const { node, raft } = requireMember(seen.cluster, given);
    const read = async ({ key }: { key: string }): Promise<SchemaText> => {
      const why = `the ${key} schema on ${node} is missing or damaged`;
      if (raft?.servers[key] && !raft.servers[key].installed)
        throw new Refusal({ code: 'no-installed-schema', why });
      return adapt({ text: await fetchInstalled(seen, node, key), origin: `${node}'s ${key} schema` });
    };
    return Promise.all(OVN_DATABASES.map(read));
  },
  adapt,
  judge: (databases, here) =>
    Promise.resolve(judgeRaft(databases, measureRoom(specify(seen).databases, here, true))),
});

export function openRaft(seen: RaftView): SnapshotBackend {
  const { cluster } = seen;
  const { databases, records } = cluster.raft;
  return {
    specify(node) {
      const servers = findMember(cluster, node)?.raft?.servers;
      const placed = specify(seen).databases.map((each) => ({ ...each, ...servers?.[each.key]?.paths }));
      return { databases: placed, hasFiles: true };
    },
    history: databases[0]?.cid,
    locations: {
      name: RECORD_PREFIX + LOCATIONS_KEY,
      stored: readRecord(Locations, records?.[LOCATIONS_KEY]),
    },
    putLocations: (record) => putRecord(LOCATIONS_KEY, record),
    openValidations: () => undefined,
    listSources: (here) => listRaftSources(cluster, here),
    noSource: NO_MAJORITY,
    copy: (order) => copyAsSnapshot(seen, order),
    rehearsal: openStage(seen),
  };
}
