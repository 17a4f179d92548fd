import { addition, type Change, creation, deletion, formatPatch } from '../../../agents/lib/cib/changes';
import type { Cib } from '../../../agents/lib/cib/cib';
import { deletingLocation, hasLocation } from '../../../agents/lib/cib/constraints';
import {
  defineLocation,
  definePrimitive,
  defineSet,
  invitationId,
} from '../../../agents/lib/cib/decide/definitions';
import { isOptIn } from '../../../agents/lib/cib/eligibility';
import {
  defineBan,
  defineColocatedAfter,
  findTies,
  idOfParked,
  park,
  unparking,
} from '../../../agents/lib/cib/parking';
import {
  type ConfiguredResource,
  findById,
  listLineage,
  listLineageIds,
  listPrimitives,
  readStickiness,
} from '../../../agents/lib/cib/resources';
import { removingPair } from '../../../agents/lib/cib/settings';
import { messageOf } from '../../../agents/lib/system/errors';
import { CONTROLLER, FORWARDER } from '../../../agents/node/profiles';
import { SHARED_WITH_FORWARDER } from '../../../schemas/forwarder-parameters';
import type { Migration, Parked } from '../../../schemas/migration';
import { AGENT } from '../../../schemas/names';
import { PRIMITIVE_META, spellOperation } from '../../backends/pacemaker/defaults';
import { findVip, readNodeParameters } from '../../backends/pacemaker/resource';
import { Refusal } from '../../core/exit';
import { runTool } from '../../nodes/tools';
import type { Amendment } from './run';

// What a migration changes in the CIB. The VIP stays up throughout, so that the old side's goodbye reaches its clients.

type Named = Pick<Migration, 'resource' | 'parameters' | 'balanced'>;

/** By its beginning it counts as temporary, so the nodes that it bans stay members. */
const banId = ({ resource }: Named): string => `baton-keep-out-for-migration-${resource}`;
const pinId = ({ resource }: Named): string => `baton-migration-pin-${resource}`;
const stickinessId = ({ resource }: Named): string => `baton-stickiness-${resource}`;
export const forwarderId = ({ resource }: Named): string => `${resource}-forwarder`;

export const isBanned = (cib: Cib, record: Named): boolean => hasLocation(cib, banId(record));

export const findVipOf = (cib: Cib, { parameters, balanced }: Named): ConfiguredResource | undefined =>
  balanced ? undefined : findVip(cib, parameters.master_ip ?? '');

/** A controller looks after a resource, and has nothing to do without it. */
export function listControllers(cib: Cib, { resource }: Named): ConfiguredResource[] {
  const names = [undefined, ...listLineageIds(findById(cib, resource))];
  return listPrimitives(cib).filter(
    (each) =>
      each.provider === AGENT.provider &&
      each.type === CONTROLLER.name &&
      names.includes(readNodeParameters(cib, each).resource),
  );
}

type Item = Parameters<typeof park>[0];

interface Leaving {
  clone: ConfiguredResource;
  /** The constraints that tie the VIP to the clone. */
  shared: Item[];
  leaving: Item[];
  parked: Parked[];
}

/** The clone and its controller, with their constraints. Refuses if anything else depends on them. */
function findLeaving(cib: Cib, record: Named): Leaving {
  const clone = findById(cib, record.resource)?.parent;
  if (!clone) throw new Error(`the CIB has no clone of ${record.resource}`);
  const resources = [clone, ...listControllers(cib, record)];
  const vip = listLineage(findVipOf(cib, record));
  const { own, shared, foreign } = findTies(
    cib,
    resources,
    vip.map(({ id }) => id),
  );
  const strangers = [...foreign, ...resources.flatMap(({ parent }) => parent?.id ?? [])];
  if (strangers.length > 0) {
    const why = `${strangers.join(', ')} must go first, since ${resources.map(({ id }) => id).join(' and ')} will be removed`;
    throw new Refusal({ code: 'entangled', why });
  }
  const leaving = [...resources, ...own, ...shared];
  // The VIP is only copied, in case it has been retired by the time that the rest comes back.
  const parked = [...vip.slice(-1), ...leaving.filter(({ id }) => id !== banId(record))].map(park);
  return { clone, shared, leaving, parked };
}

const merge = (fresh: Parked[], earlier: Parked[]): Parked[] => [
  ...fresh,
  ...earlier.filter((each) => !fresh.map(idOfParked).includes(idOfParked(each))),
];

/** Stops every member, and leaves the VIP on `vipNode`. */
export function banning(cib: Cib, record: Migration, vipNode: string | undefined): Amendment {
  const { clone, shared, parked } = findLeaving(cib, record);
  const vip = listLineageIds(findVipOf(cib, record)).at(-1);
  const isToPin = vip !== undefined && vipNode !== undefined && !hasLocation(cib, pinId(record));
  const constraints = [
    defineBan(banId(record), clone.id),
    ...(isToPin ? [defineLocation(pinId(record), vip, vipNode, '1000')] : []),
  ];
  return {
    record: { ...record, parked: merge(parked, record.parked) },
    changes: [...shared.map(deletion), ...constraints.map((each) => addition(cib, 'constraints', each))],
  };
}

function addingForwarder(cib: Cib, record: Migration): Change[] {
  const vip = listLineageIds(findVipOf(cib, record)).at(-1);
  if (vip === undefined) return [];
  const id = forwarderId(record);
  const passed = Object.entries(record.parameters).filter(
    ([name]) => name in SHARED_WITH_FORWARDER || name === 'master_ip',
  );
  const primitive = definePrimitive({
    id,
    agent: { ...AGENT, type: FORWARDER.name },
    parameters: {
      ...Object.fromEntries(passed),
      members: record.members.map(({ address }) => address).join(' '),
    },
    meta: { ...PRIMITIVE_META, 'migration-threshold': '3' },
    operations: FORWARDER.actions
      .filter(({ name }) => ['start', 'stop', 'monitor'].includes(name))
      .map((action) => spellOperation(cib, id, action)),
  });
  const invited = isOptIn(cib) ? record.members : [];
  const constraints = [
    ...defineColocatedAfter(id, vip),
    ...invited.map(({ node }) => defineLocation(invitationId(id, node), id, node, '0')),
  ];
  return [
    addition(cib, 'resources', primitive),
    ...constraints.map((each) => addition(cib, 'constraints', each)),
  ];
}

function removingForwarder(cib: Cib, record: Migration): Change[] {
  const forwarder = findById(cib, forwarderId(record));
  if (!forwarder) return [];
  const { own, shared } = findTies(cib, [forwarder], listLineageIds(findVipOf(cib, record)));
  return [forwarder, ...own, ...shared].map(deletion);
}

/**
 * With no master to follow, the VIP would hang up every client whenever another node has fewer resources. The
 * stickiness is its own, since the forwarder's would count only while that runs.
 */
function makingVipSticky(cib: Cib, record: Migration): Change[] {
  const vip = findVipOf(cib, record);
  if (!vip || readStickiness(vip) > 0) return [];
  const pairs = { 'resource-stickiness': '100' };
  return [creation(vip, defineSet('meta_attributes', stickinessId(record), pairs, 'INFINITY'))];
}

/** Once the clone is gone, Pacemaker never starts a member again. */
export function leavingPacemaker(cib: Cib, record: Migration): Amendment {
  const { leaving, parked } = findLeaving(cib, record);
  return {
    record: { ...record, parked: merge(parked, record.parked) },
    changes: [...leaving.map(deletion), ...makingVipSticky(cib, record), ...addingForwarder(cib, record)],
  };
}

export const unpinning = (cib: Cib, record: Migration): Change[] => deletingLocation(cib, pinId(record));

/** Both after a turn back, and from RAFT. */
export const enteringPacemaker = (cib: Cib, record: Migration): Change[] => [
  ...deletingLocation(cib, banId(record)),
  ...unpinning(cib, record),
  ...removingForwarder(cib, record),
  ...removingPair(cib, 'resource', stickinessId(record), 'resource-stickiness'),
  ...unparking(cib, record.parked),
];

/** Has Pacemaker validate on a copy what it will be given while nothing serves. */
export async function tryOut(cib: Cib, changes: Change[]): Promise<void> {
  const input = formatPatch(cib, changes);
  await runTool('cibadmin', ['--patch', '--xml-pipe'], { input, cib: cib.text }).catch((error: unknown) => {
    const why = `Pacemaker would not take the new configuration: ${messageOf(error)}`;
    throw new Refusal({ code: 'bad-configuration', why });
  });
}
