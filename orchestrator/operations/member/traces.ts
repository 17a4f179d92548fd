import { isDeepStrictEqual } from 'node:util';
import { type Change, deletion } from '../../../agents/lib/cib/changes';
import type { Cib } from '../../../agents/lib/cib/cib';
import { readClaims, storingClaims } from '../../../agents/lib/cib/claims';
import { deletingLocation } from '../../../agents/lib/cib/constraints';
import { readOwnConstraints } from '../../../agents/lib/cib/own-constraints';
import { deletingRecord, readStored, storing } from '../../../agents/lib/cib/records';
import { listPairSets } from '../../../agents/lib/cib/settings';
import { isInForce } from '../../../agents/lib/protocol/lagging';
import { commandsKey } from '../../../schemas/command-history';
import { seenKey } from '../../../schemas/installation';
import { Lagging, laggingKey } from '../../../schemas/lagging';
import {
  floorKey,
  historyKey,
  reportAttribute,
  reseedAttribute,
  scoreAttribute,
} from '../../../schemas/names';
import { valueOf } from '../../../schemas/record';
import { updateKey, UpdateRecord } from '../../../schemas/update-record';
import { maskNode } from '../../backends/pacemaker/decide/mask-node';
import { listHistories, readHistory } from '../../backends/pacemaker/history/read';
import { requireReadableFloor } from '../../backends/pacemaker/records';
import type { Resource } from '../../backends/pacemaker/resource';
import { dropFromUpdate } from './decide/update';

/** Something that Baton recorded for a node, and the change that removes it. */
export interface Trace {
  summary: string;
  change: Change;
  warning?: string;
}

const findRecord = (cib: Cib, name: string, summary: string): Trace[] =>
  deletingRecord(cib, name).map((change) => ({ summary, change }));

/** Whether the node's list of the backups that lagged behind it still keeps one from being promoted. */
function barsBackups(cib: Cib, resource: string, node: string): boolean {
  const floor = requireReadableFloor(cib, resource);
  const record = valueOf(readStored(cib, Lagging, laggingKey(resource, node)));
  return floor !== undefined && record !== undefined && isInForce(record, floor);
}

/** The positions stay, as does such a list: forgetting a node must not let a worse copy be promoted. */
function findInFloor(cib: Cib, resource: string, node: string): Trace[] {
  const floor = requireReadableFloor(cib, resource);
  if (!floor) return [];
  const holders = floor.holders.filter((holder) => holder !== node);
  const held = holders.length < floor.holders.length;
  const chosen = floor.salvage?.node === node;
  if (!held && !chosen) return [];
  const salvage = chosen ? undefined : floor.salvage;
  const parts = [held && "its place among the floor's holders", chosen && 'the salvage that chose it'];
  const advice = 'If the cluster waits for that copy, run baton salvage';
  const last = `${node} was the last holder of the floor, which stays where it is. ${advice}`;
  const ahead = `${node} had writes that some backups lack, and its list of those stays. ${advice}`;
  return [
    {
      summary: parts.filter(Boolean).join(', and '),
      change: storing(cib, resource, floorKey(resource), { ...floor, holders, salvage }),
      warning: held && holders.length === 0 ? last : barsBackups(cib, resource, node) ? ahead : undefined,
    },
  ];
}

function findInHistories(cib: Cib, resource: string, node: string): Trace[] {
  return listHistories(cib, resource).flatMap((name) => {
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
}

function findInUpdate(cib: Cib, resource: string, node: string): Trace[] {
  const name = updateKey(resource);
  const record = dropFromUpdate(valueOf(readStored(cib, UpdateRecord, name)), node, Date.now());
  return record
    ? [{ summary: "its place in the update's record", change: storing(cib, resource, name, record) }]
    : [];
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
  const { id } = resource;
  return [
    ...findRecord(cib, historyKey(id, node), 'its history'),
    ...findInHistories(cib, id, node),
    ...findInFloor(cib, id, node),
    ...findRecord(cib, seenKey(id, node), 'what it last had installed'),
    // The master rewrites its own list without a node that is gone.
    ...(barsBackups(cib, id, node)
      ? []
      : findRecord(cib, laggingKey(id, node), 'its list of the backups that lagged behind it')),
    ...findInUpdate(cib, id, node),
    ...findClaims(cib, id, node),
    ...findConstraints(cib, resource, node),
    ...findAttributes(cib, id, node),
  ];
}
