import { type Cib, spellRole } from '../../../agents/lib/cib/cib';
import { ORDER_KIND } from '../../../agents/lib/cib/decide/definitions';
import { joinWords } from '../../core/decide/shell-words';
import { findMissingInvitations } from '../../backends/pacemaker/setup/invitations';
import { type Plan, type Primitive, type Settings, spellPairs } from '../../backends/pacemaker/setup/plan';

/** Without a CIB, the roles have their newer names. */
function spellResource({ id, agent, parameters, meta, operations }: Primitive, cib?: Cib): string[] {
  const ops = operations.flatMap(({ name, timeout, interval = 0, role, onFail }) => [
    ...['op', name, `interval=${interval}s`, `timeout=${timeout}s`],
    ...(role ? [`role=${cib ? spellRole(cib, role) : role}`] : []),
    ...(onFail ? [`on-fail=${onFail}`] : []),
  ]);
  return [
    ...['resource', 'create', '--no-default-ops', id, `${agent.class}:${agent.provider}:${agent.type}`],
    ...[...spellPairs(parameters), ...ops, 'meta', ...spellPairs(meta)],
  ];
}

function listDatabaseEdits(settings: Settings, cib: Cib | undefined): string[][] {
  const { cloneId, vip } = settings;
  const master = cib ? spellRole(cib, 'Promoted').replace('Master', 'master') : 'Promoted';
  const edits = [
    [...spellResource(settings, cib), 'promotable'],
    // pcs versions disagree on where options after `promotable` go.
    ['resource', 'meta', cloneId, 'notify=true'],
  ];
  if (!vip) return edits;
  const order = ['promote', cloneId, 'then', 'start', vip.id];
  return [
    ...edits,
    spellResource(vip),
    ['constraint', 'colocation', 'add', vip.id, 'with', master, cloneId, `id=${vip.colocationId}`],
    ['constraint', 'order', ...order, `kind=${ORDER_KIND}`, `id=${vip.orderId}`],
  ];
}

/**
 * One command a line. They edit a copy of the CIB and push the difference, so they too are one change.
 * `cib` tells which names of the roles the cluster's pcs knows, and whether the cluster is opt-in.
 */
export function listPcsCommands(plan: Plan, cib?: Cib): string[] {
  const { resource, databases, controller } = plan;
  const [before, after] = [`${resource}-before.xml`, `${resource}-after.xml`];
  const edits = databases ? listDatabaseEdits(databases, cib) : [];
  if (controller) edits.push(spellResource(controller));
  for (const { resource: id, nodes } of cib ? findMissingInvitations(cib, plan) : [])
    edits.push(['constraint', 'location', id, 'prefers', ...nodes.map((node) => `${node}=0`)]);
  return [
    ['pcs', 'cluster', 'cib', before],
    ['cp', before, after],
    ...edits.map((edit) => ['pcs', '-f', after, ...edit]),
    ['pcs', 'cluster', 'cib-push', after, `diff-against=${before}`],
    ['rm', before, after],
  ].map(joinWords);
}
