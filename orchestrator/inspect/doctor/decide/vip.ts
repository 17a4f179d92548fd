import {
  defineColocation,
  defineOrder,
  type Definition,
  findFreeId,
} from '../../../../agents/lib/cib/decide/definitions';
import {
  toAddConstraint,
  toAddVip,
  toDeleteConstraint,
  toReplaceConstraint,
} from '../../../../agents/lib/cib/decide/mends';
import { INFINITY } from '../../../../schemas/observed';
import { type CheckInput, type Checker, finding, unchecked, type Verdict } from './check';
import { buildInvitations, invite } from './configure';
import { type Mend, run } from './mend';

const buildColocation = ({ cluster, configuration }: CheckInput, id: string, vip: string): Definition =>
  defineColocation(id, vip, cluster.parent.id, configuration.roles.promoted);

const buildOrder = ({ cluster }: CheckInput, id: string, vip: string): Definition =>
  defineOrder(id, vip, cluster.parent.id);

function nameConstraints(
  { configuration: { ids } }: CheckInput,
  vip: string,
): { colocation: string; order: string } {
  return {
    colocation: findFreeId(`${vip}-with-master`, ids),
    order: findFreeId(`${vip}-after-promote`, ids),
  };
}

/** In one change, or the VIP would first start on any node. */
function createVip(seen: CheckInput): Mend {
  const { ids, address, optIn, hosts } = seen.configuration;
  const id = findFreeId(`${seen.cluster.resource}-vip`, ids);
  const names = nameConstraints(seen, id);
  const constraints = [
    buildColocation(seen, names.colocation, id),
    buildOrder(seen, names.order, id),
    ...buildInvitations(seen.configuration, id, optIn ? hosts : []),
  ];
  return run(...toAddVip(id, address, constraints));
}

interface Rule {
  kind: 'colocation' | 'order';
  build: (seen: CheckInput, id: string, vip: string) => Definition;
  /** From the VIP to the master, whether they do what is needed or not. */
  forward: { id: string; isRight: boolean }[];
  reversed: { id: string }[];
  all: { id: string; inSets: string[] }[];
  missing: [code: string, why: string];
  whyReversed: string;
}

function judge(seen: CheckInput, vip: string, inSet: string | undefined, rule: Rule): Verdict[] {
  const { kind, build, forward, reversed, missing, whyReversed } = rule;
  const replace = (id: string): Mend => run(...toReplaceConstraint(build(seen, id, vip)));
  const isMet = forward.some(({ isRight }) => isRight);
  if (reversed.length > 0) {
    return reversed.map(({ id }, index) => {
      const mend = isMet || index > 0 ? run(...toDeleteConstraint(kind, id)) : replace(id);
      return finding(`vip-${kind}-reversed`, `${id} ${whyReversed}`, mend);
    });
  }
  if (isMet) return [];
  if (inSet !== undefined)
    return [unchecked(`the ${kind} of ${vip} is in the sets of ${inSet}, which are not judged`)];
  const [code, why] = missing;
  const [weak] = forward;
  if (weak) return [finding(code, `${why}; ${weak.id} does not ensure it`, replace(weak.id))];
  return [finding(code, why, run(...toAddConstraint(build(seen, nameConstraints(seen, vip)[kind], vip))))];
}

function checkInvitations({ configuration }: CheckInput, vip: string): Verdict[] {
  const nodes = configuration.vipUninvited;
  const why = `no location constraint lets ${vip} run on ${nodes.join(', ')}, so a master there has no address`;
  return nodes.length > 0 ? [finding('vip-not-invited', why, invite(configuration, vip, nodes))] : [];
}

export const checkVip: Checker = (seen) => {
  const { vipIds, address, balanced, colocations, orders } = seen.configuration;
  const vip = vipIds.at(-1);
  const behindBalancer = unchecked(
    `with listen_on_master_ip_only=no, a load balancer must lead ${address} to the master, and it is not checked`,
  );
  if (vip === undefined) {
    if (balanced) return [behindBalancer];
    if (address === '') return [unchecked('master_ip is not set')];
    return [
      finding('no-vip', `no resource holds ${address}, on which alone the master listens`, createVip(seen)),
    ];
  }

  const isVip = (id: string): boolean => vipIds.includes(id);
  const isOurs = (id: string): boolean => [seen.cluster.resource, seen.cluster.parent.id].includes(id);
  const together = colocations.filter(({ score }) => score > 0);
  const colocation: Rule = {
    kind: 'colocation',
    build: buildColocation,
    forward: together
      .filter(({ resource, withResource }) => isVip(resource) && isOurs(withResource))
      .map(({ id, withMaster, score }) => ({ id, isRight: withMaster && score === INFINITY })),
    reversed: together.filter(({ resource, withResource }) => isOurs(resource) && isVip(withResource)),
    all: colocations,
    missing: ['vip-not-colocated', `${vip} must run where the master is, or clients reach no server`],
    whyReversed: `makes the master follow ${vip}, so the VIP's node is promoted whatever its score`,
  };
  if (balanced && colocation.forward.length + colocation.reversed.length === 0) return [behindBalancer];

  const starting = orders.filter(({ firstAction }) => !/^(stop|demote)$/.test(firstAction));
  const order: Rule = {
    kind: 'order',
    build: buildOrder,
    forward: starting
      .filter(({ first, then }) => isOurs(first) && isVip(then))
      .map(({ id, firstAction, thenAction }) => ({
        id,
        isRight: firstAction === 'promote' && thenAction === 'start',
      })),
    reversed: starting.filter(({ first, then }) => isVip(first) && isOurs(then)),
    all: orders,
    missing: ['vip-not-ordered', `${vip} must start after promote, or clients reach a read-only server`],
    whyReversed: `starts ${vip} before its node is the master, so clients reach a read-only server`,
  };
  const ties = [colocation, order].flatMap((rule) => {
    const set = rule.all.find(({ inSets }) => inSets.some(isVip) && inSets.some(isOurs));
    return judge(seen, vip, set?.id, rule);
  });
  return [...ties, ...checkInvitations(seen, vip)];
};
