import { spellRole } from '../../../../agents/lib/cib/cib';
import { listColocations, listOrders } from '../../../../agents/lib/cib/constraints';
import {
  defineColocation,
  defineOrder,
  type Definition,
} from '../../../../agents/lib/cib/decide/definitions';
import {
  toAddConstraint,
  toAddVip,
  toDeleteConstraint,
  toReplaceConstraint,
} from '../../../../agents/lib/cib/decide/mends';
import { isOptIn, listHosts, listUninvited } from '../../../../agents/lib/cib/eligibility';
import { listLineageIds } from '../../../../agents/lib/cib/resources';
import { INFINITY } from '../../../../schemas/observed';
import { readBoolean } from '../../../../schemas/parameter';
import { bareAddress, findVip } from '../../../backends/pacemaker/resource';
import { finding, unchecked, type Verdict } from '../decide/check';
import { type Mend, run } from '../decide/mend';
import { buildInvitations, type Configured, freeId, invite } from './check';

/** The VIP, and then the group that holds it. Empty if there is none. */
export const listVipIds = ({ cib, resource }: Configured): string[] =>
  listLineageIds(findVip(cib, resource.parameters.master_ip ?? ''));

/** The constraint that ties `vip` to the master. Without `id`, it is a new one. */
function defineConstraint(
  { cib, cluster }: Configured,
  kind: Constraints['kind'],
  vip: string,
  id?: string,
): Definition {
  const clone = cluster.parent.id;
  return kind === 'order'
    ? defineOrder(id ?? freeId(cib, `${vip}-after-promote`), vip, clone)
    : defineColocation(id ?? freeId(cib, `${vip}-with-master`), vip, clone, spellRole(cib, 'Promoted'));
}

/** In one change, or the VIP would first start on any node. */
function createVip(seen: Configured, address: string, hosts: string[]): Mend {
  const { cib, primitive } = seen;
  const id = freeId(cib, `${primitive.id}-vip`);
  const constraints = [defineConstraint(seen, 'colocation', id), defineConstraint(seen, 'order', id)];
  return run(
    ...toAddVip(id, address, [...constraints, ...buildInvitations(cib, id, isOptIn(cib) ? hosts : [])]),
  );
}

/** The constraints of one kind between the VIP and the master. */
interface Constraints {
  kind: 'colocation' | 'order';
  /** From the VIP to the master, whether they do what is needed or not. */
  forward: { id: string; isRight: boolean }[];
  reversed: { id: string }[];
  /** One that has both in its sets. */
  inSets?: { id: string };
  missing: [code: string, why: string];
  whyReversed: string;
}

function judge(seen: Configured, vip: string, constraints: Constraints): Verdict[] {
  const { kind, forward, reversed, inSets, missing, whyReversed } = constraints;
  const replace = (id: string): Mend => run(...toReplaceConstraint(defineConstraint(seen, kind, vip, id)));
  const isMet = forward.some(({ isRight }) => isRight);
  if (reversed.length > 0) {
    return reversed.map(({ id }, index) => {
      const mend = isMet || index > 0 ? run(...toDeleteConstraint(kind, id)) : replace(id);
      return finding(`vip-${kind}-reversed`, `${id} ${whyReversed}`, mend);
    });
  }
  if (isMet) return [];
  if (inSets)
    return [unchecked(`the ${kind} of ${vip} is in the sets of ${inSets.id}, which are not judged`)];
  const [code, why] = missing;
  const [weak] = forward;
  if (weak) return [finding(code, `${why}; ${weak.id} does not ensure it`, replace(weak.id))];
  return [finding(code, why, run(...toAddConstraint(defineConstraint(seen, kind, vip))))];
}

export function checkVip(seen: Configured): Verdict[] {
  const { cib, primitive, resource } = seen;
  const address = bareAddress(resource.parameters.master_ip ?? '');
  const balanced = readBoolean(resource.parameters.listen_on_master_ip_only?.trim()) === false;
  const [vipIds, ownIds] = [listVipIds(seen), listLineageIds(primitive)];
  const hosts = listHosts(cib, ownIds);
  const vip = vipIds.at(-1);
  const behindBalancer = unchecked(
    `with listen_on_master_ip_only=no, a load balancer must lead ${address} to the master, and it is not checked`,
  );
  if (vip === undefined) {
    if (balanced) return [behindBalancer];
    if (address === '') return [unchecked('master_ip is not set')];
    const why = `no resource holds ${address}, on which alone the master listens`;
    return [finding('no-vip', why, createVip(seen, address, hosts))];
  }

  const isVip = (id: string): boolean => vipIds.includes(id);
  const isOurs = (id: string): boolean => ownIds.includes(id);
  const hasBoth = ({ inSets }: { inSets: string[] }): boolean => inSets.some(isVip) && inSets.some(isOurs);
  const together = listColocations(cib).filter(({ score }) => score > 0);
  const colocation: Constraints = {
    kind: 'colocation',
    forward: together
      .filter((it) => isVip(it.resource) && isOurs(it.withResource))
      .map(({ id, withMaster, score }) => ({ id, isRight: withMaster && score === INFINITY })),
    reversed: together.filter((it) => isOurs(it.resource) && isVip(it.withResource)),
    inSets: listColocations(cib).find(hasBoth),
    missing: ['vip-not-colocated', `${vip} must run where the master is, or clients reach no server`],
    whyReversed: `makes the master follow ${vip}, so the VIP's node is promoted whatever its score`,
  };
  if (balanced && colocation.forward.length + colocation.reversed.length === 0) return [behindBalancer];

  const starting = listOrders(cib).filter(({ firstAction }) => !/^(stop|demote)$/.test(firstAction));
  const order: Constraints = {
    kind: 'order',
    forward: starting
      .filter(({ first, then }) => isOurs(first) && isVip(then))
      .map((it) => ({ id: it.id, isRight: it.firstAction === 'promote' && it.thenAction === 'start' })),
    reversed: starting.filter(({ first, then }) => isVip(first) && isOurs(then)),
    inSets: listOrders(cib).find(hasBoth),
    missing: ['vip-not-ordered', `${vip} must start after promote, or clients reach a read-only server`],
    whyReversed: `starts ${vip} before its node is the master, so clients reach a read-only server`,
  };
  const verdicts = [...judge(seen, vip, colocation), ...judge(seen, vip, order)];
  const nodes = listUninvited(cib, vipIds).filter((node) => hosts.includes(node));
  const why = `no location constraint lets ${vip} run on ${nodes.join(', ')}, so a master there has no address`;
  if (nodes.length > 0) verdicts.push(finding('vip-not-invited', why, invite(cib, vip, nodes)));
  return verdicts;
}
