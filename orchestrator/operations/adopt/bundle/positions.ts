import { createHash } from 'node:crypto';
import { listReplicas } from '../../../../agents/lib/cib/bundle';
import { listResourceHistories } from '../../../../agents/lib/cib/status';
import { OWN_KEY, SEEN_KEY } from '../../../../agents/lib/ovsdb/decide/connection-rows';
import { ADOPTED_TAG } from '../../../../schemas/names';
import { type Position, POSITION_KEY, type PositionRecord } from '../../../../schemas/position';
import type { Observation } from '../../../backends/pacemaker/observe';
import type { Login } from '../../../nodes/ssh';
import { inContainer, nameContainer, runOnHost } from './hosts';

// The stock agent's container has no Baton, so its master's positions are written and erased with OVN's own tools.

export const GLOBAL_ROWS = [
  { key: 'nb', tool: 'ovn-nbctl', table: 'NB_Global' },
  { key: 'sb', tool: 'ovn-sbctl', table: 'SB_Global' },
];

/**
 * Named after the last action on every container. So it is another one once any backup has run, and could
 * have copied it; and two runs at once write the same.
 */
export function derivePosition({ cib, resource }: Observation): Position {
  const containers = listReplicas(cib, resource.id).map(({ container }) => container);
  const keys = listResourceHistories(cib)
    .flatMap((history) => (containers.includes(history.resource) ? history.results : []))
    .flatMap(({ entry, transitionKey }) => (entry === 'last' ? transitionKey : []));
  const hash = createHash('sha256').update(keys.sort().join(' ')).digest('hex');
  const tag = ADOPTED_TAG + hash.slice(12, 20);
  return { history: hash.slice(0, 12), term: 1, tag, step: 0, sealed: false };
}

export async function writePosition(
  seen: Observation,
  node: string,
  login: Login,
  at: Position,
): Promise<void> {
  const record: PositionRecord = { format: 1, at, forks: [], schemas: [] };
  const pair = `external_ids:${POSITION_KEY}=${JSON.stringify(JSON.stringify(record))}`;
  const writes = GLOBAL_ROWS.map(({ tool, table }) =>
    inContainer(nameContainer(seen, node), tool, '--timeout=60', 'set', table, '.', pair),
  );
  await runOnHost(node, login, writes.join(' && '));
}

/** Under the stock agent a position would stand still, and make a stale copy look as good as any other. */
export async function erasePosition(seen: Observation, node: string, login: Login): Promise<void> {
  const lines = GLOBAL_ROWS.flatMap(({ tool, table }) => [
    `${tool} --timeout=60 remove ${table} . external_ids ${POSITION_KEY} ${SEEN_KEY}`,
    `rows=$(${tool} --timeout=60 --bare --columns=_uuid list Connection)`,
    `for row in $rows; do ${tool} --timeout=60 remove Connection "$row" external_ids ${OWN_KEY}; done`,
  ]);
  await runOnHost(node, login, inContainer(nameContainer(seen, node), 'sh', '-ec', lines.join('; ')));
}
