import { isDeepStrictEqual } from 'node:util';
import { type Change, deletion } from '../../../agents/lib/cib/changes';
import { readClaims, storingClaims } from '../../../agents/lib/cib/claims';
import { deletingLocation } from '../../../agents/lib/cib/constraints';
import { readOwnConstraints } from '../../../agents/lib/cib/own-constraints';
import { listPairSets } from '../../../agents/lib/cib/settings';
import { commandsKey } from '../../../schemas/command-history';
import { seenKey } from '../../../schemas/installation';
import { laggingKey } from '../../../schemas/lagging';
import {
  floorKey,
  historyKey,
  reportAttribute,
  reseedAttribute,
  scoreAttribute,
} from '../../../schemas/names';
import { valueOf } from '../../../schemas/record';
import { updateKey, UpdateRecord } from '../../../schemas/update-record';
import type { Cib } from '../../backends/pacemaker/cib';
import { listHistories, readHistory } from '../../backends/pacemaker/history/read';
import { findStored, readStored, requireReadableFloor, storing } from '../../backends/pacemaker/records';
import type { Resource } from '../../backends/pacemaker/resource';
import { maskNode } from '../../backends/pacemaker/decide/mask-node';
import { endRecord } from '../../core/update/decide/record';

/** Something that Baton recorded for a node, and the change that removes it. */
export interface Trace {
  summary: string;
  change: Change;
  warning?: string;
}

/** The positions stay: forgetting a node must not let a worse copy be promoted. */
function findInFloor(cib: Cib, resource: string, node: string): Trace[] {
  const floor = requireReadableFloor(cib, resource);
  if (!floor) return [];
  const holders = floor.holders.filter((holder) => holder !== node);
  const held = holders.length < floor.holders.length;
  const chosen = floor.salvage?.node === node;
  if (!held && !chosen) return [];
  const salvage = chosen ? undefined : floor.salvage;
  const parts = [held && "its place among the floor's holders", chosen && 'the salvage that chose it'];
  const last = `${node} was the last holder of the floor, which stays where it is. If the cluster waits for that copy, run baton salvage`;
  return [
    {
      summary: parts.filter(Boolean).join(', and '),
      change: storing(cib, resource, floorKey(resource), { ...floor, holders, salvage }),
      warning: held && holders.length === 0 ? last : undefined,
    },
  ];
}

function findInHistories(cib: Cib, resource: string, node: string): Trace[] {
  const own = findStored(cib, historyKey(resource, node));
  const traces = own ? [{ summary: 'its history', change: deletion(own) }] : [];
  const masks = listHistories(cib, resource).flatMap((name) => {
    const history = valueOf(readHistory(cib, name));
    if (!history || name === historyKey(resource, node)) return [];
    const events = history.events.map((event) => maskNode(event, node));
    if (isDeepStrictEqual(events, history.events)) return [];
    const whose = name === commandsKey(resource) ? "the commands'" : `${events[0]?.node ?? ''}'s`;
    return {
      summary: `its name in ${whose} history`,
      change: storing(cib, resource, name, { ...history, events }),
    };
  });
  return [...traces, ...masks];
}

function findLastSeen(cib: Cib, resource: string, node: string): Trace[] {
  const seen = findStored(cib, seenKey(resource, node));
  return seen ? [{ summary: 'what it last had installed', change: deletion(seen) }] : [];
}

/** The master rewrites its own list without a node that is gone. */
function findLagging(cib: Cib, resource: string, node: string): Trace[] {
  const own = findStored(cib, laggingKey(resource, node));
  return own ? [{ summary: 'its list of the backups that lagged behind it', change: deletion(own) }] : [];
}

/** Not while an update is running: that one stops for a member that is gone, and its resume drops it. */
function findInUpdate(cib: Cib, resource: string, node: string): Trace[] {
  const name = updateKey(resource);
  const record = valueOf(readStored(cib, UpdateRecord, name));
  if (!record?.nodes.some((entry) => entry.node === node) || record.lease) return [];
  const nodes = record.nodes.filter((entry) => entry.node !== node);
  const settings = { ...record.settings, order: record.settings.order?.filter((each) => each !== node) };
  const change = storing(cib, resource, name, endRecord({ ...record, nodes, settings }, Date.now()));
  return [{ summary: "its place in the update's record", change }];
}

function findClaims(cib: Cib, resource: string, node: string): Trace[] {
  const { claims } = readClaims(cib, resource);
  const naming = claims.filter(({ to, from }) => to === node || from === node);
  if (naming.length === 0) return [];
  const summary = naming.map(({ name }) => `the claim ${name}`).join(', ');
  const others = claims.filter((claim) => !naming.includes(claim));
  return storingClaims(cib, resource, others).map((change) => ({ summary, change }));
}

function findConstraints(cib: Cib, resource: Resource, node: string): Trace[] {
  return readOwnConstraints(cib, resource)
    .filter((constraint) => constraint.node === node)
    .flatMap(({ id }) =>
      deletingLocation(cib, id).map((change) => ({ summary: `the constraint ${id}`, change })),
    );
}

function findAttributes(cib: Cib, resource: string, node: string): Trace[] {
  const names = [reportAttribute, scoreAttribute, reseedAttribute].map((name) => name(resource));
  return listPairSets(cib, 'reboot')
    .flatMap(({ owner, pairs }) => (owner === node ? pairs : []))
    .filter(({ name }) => names.includes(name))
    .map((pair) => ({ summary: `the attribute ${pair.name}`, change: deletion(pair) }));
}

export function findTraces(cib: Cib, resource: Resource, node: string): Trace[] {
  return [
    ...findInHistories(cib, resource.id, node),
    ...findInFloor(cib, resource.id, node),
    ...findLastSeen(cib, resource.id, node),
    ...findLagging(cib, resource.id, node),
    ...findInUpdate(cib, resource.id, node),
    ...findClaims(cib, resource.id, node),
    ...findConstraints(cib, resource, node),
    ...findAttributes(cib, resource.id, node),
  ];
}
