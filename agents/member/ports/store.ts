import { statSync } from 'node:fs';
import { hostname } from 'node:os';
import type * as z from 'zod/mini';
import { addEvents, History } from '../../../schemas/history';
import { LastSeen, seenKey } from '../../../schemas/installation';
import { laggingKey } from '../../../schemas/lagging';
import {
  floorKey,
  historyKey,
  reportAttribute,
  reseedAttribute,
  scoreAttribute,
} from '../../../schemas/names';
import { formatRecord, valueOf } from '../../../schemas/record';
import { isManagedOn } from '../../lib/cib/board';
import { type Change, formatPatch } from '../../lib/cib/changes';
import { type Cib, parseCib } from '../../lib/cib/cib';
import { readCibView } from '../../lib/cib/cib-view';
import { TO_CHANGE_NOTHING, toClearDegraded, toDeleteLocations, toStoreRecord } from '../../lib/cib/cibadmin';
import { enacting } from '../../lib/cib/claims';
import { readDepartures } from '../../lib/cib/crm-mon';
import { guardByQuorum } from '../../lib/cib/quorum';
import { readRecords, readStored, replacingRecords } from '../../lib/cib/records';
import { findById } from '../../lib/cib/resources';
import type { Deadline } from '../../lib/system/deadline';
import { readIfReadable } from '../../lib/system/files';
import { runTool, ToolError } from '../../lib/system/run-tool';
import type { Invocation } from '../../ocf/invocation';
import { UNFIT_SCORE } from '../rules/score';
import type { Store } from './ports';

/** Pacemaker writes it after each change to the configuration. */
const CIB_FILE = '/var/lib/pacemaker/cib/cib.xml';

const readersOf = (resource: string): Pick<Store, 'savedAt' | 'readSaved' | 'readDepartures'> => ({
  savedAt: () => statSync(CIB_FILE, { throwIfNoEntry: false })?.mtimeMs,
  readSaved() {
    const text = readIfReadable(CIB_FILE);
    if (text === undefined) return undefined;
    const cib = parseCib(text, CIB_FILE);
    return { configured: findById(cib, resource) !== undefined, records: readRecords(cib, resource) };
  },
  readDepartures: async (deadline) => readDepartures(await runTool('crm_mon', ['--output-as=xml'], deadline)),
});

const queryCib = async (deadline: Deadline): Promise<Cib> =>
  parseCib(await runTool('cibadmin', ['--query'], deadline));

/** A record that cannot be read may be a later Baton's, and must not be written over. */
async function readOwn<T>(
  definition: z.ZodMiniType<T>,
  name: string,
  deadline: Deadline,
): Promise<T | undefined> {
  const stored = readStored(await queryCib(deadline), definition, name);
  if (stored.kind === 'unreadable') throw new Error(`this version of Baton cannot read the record ${name}`);
  return valueOf(stored);
}

/** `runsOn` is Pacemaker's name for where the instance runs: in a bundle, not `node`, its host. */
function pacemakerStore(resource: string, node: string, runsOn = node): Store {
  const writeAttribute = async (
    name: string,
    value: string | undefined,
    deadline: Deadline,
    on = node,
  ): Promise<void> => {
    const change = value === undefined ? '--delete' : `--update=${value}`;
    await runTool('attrd_updater', [`--node=${on}`, `--name=${name}`, change], deadline);
  };
  const { expectWrite, requireQuorum } = guardByQuorum();
  const store = async (name: string, record: object, deadline: Deadline): Promise<void> => {
    await requireQuorum(deadline);
    await runTool('cibadmin', toStoreRecord(resource, name, formatRecord(record)), deadline);
  };
  const patch = async (seen: Cib, changes: Change[], deadline: Deadline): Promise<void> => {
    await requireQuorum(deadline);
    await runTool('cibadmin', ['--patch', '--xml-pipe'], deadline, { input: formatPatch(seen, changes) });
  };
  return {
    ...readersOf(resource),
    node,
    alone: false,
    async readRecords(deadline) {
      const cib = await queryCib(deadline);
      return findById(cib, resource) && { cib, records: readRecords(cib, resource) };
    },
    read: async (deadline) => readCibView(await runTool('cibadmin', ['--query'], deadline), resource),
    writeReport: (report, deadline) =>
      writeAttribute(reportAttribute(resource), formatRecord(report), deadline),
    async writeScore(score, deadline) {
      // In a bundle Pacemaker promotes by the host's score, and judges location rules by the guest's.
      const places = [...new Set([node, runsOn])];
      await Promise.all(places.map((on) => writeAttribute(scoreAttribute(resource), score, deadline, on)));
    },
    clearReseed: (deadline) => writeAttribute(reseedAttribute(resource), undefined, deadline),
    async clearDegraded(deadline) {
      await runTool('cibadmin', toClearDegraded(resource, runsOn), deadline);
    },
    async deleteConstraints(ids, deadline) {
      await runTool('cibadmin', toDeleteLocations(ids), deadline);
    },
    isManaged: async (deadline) => isManagedOn(await queryCib(deadline), resource, node),
    async reportFailure(deadline) {
      // The controller ignores a failure that a guest reports. This score has it demoted, and its monitor does the rest.
      if (runsOn !== node) await writeAttribute(scoreAttribute(resource), UNFIT_SCORE, deadline);
      else await runTool('crm_resource', ['--fail', `--resource=${resource}`, `--node=${node}`], deadline);
    },
    expectWrite,
    requireQuorum,
    async confirmQuorum(deadline) {
      // Every change goes round the ring, even one that changes nothing.
      await runTool('cibadmin', TO_CHANGE_NOTHING, deadline);
      await requireQuorum(deadline);
    },
    writeFloor: (floor, deadline) => store(floorKey(resource), floor, deadline),
    async writeLastSeen(seen, deadline) {
      const name = seenKey(resource, node);
      await readOwn(LastSeen, name, deadline);
      await store(name, seen, deadline);
    },
    writeLagging: (lagging, deadline) => store(laggingKey(resource, node), lagging, deadline),
    replaceRecords: (cib, records, deadline) =>
      patch(cib, replacingRecords(cib, resource, records), deadline),
    enact: ({ cib, resource: ids, board }, ruling, deadline) =>
      patch(cib, enacting(cib, ids, board.claims, ruling), deadline),
    async addHistory(events, deadline) {
      const name = historyKey(resource, node);
      await store(name, addEvents(await readOwn(History, name, deadline), events), deadline);
    },
  };
}

/** Where no cluster has the resource, as under ocf-tester, the member is a cluster of one and there is no one to tell. */
function loneStore(resource: string, node: string): Store {
  const nothing = (): Promise<void> => Promise.resolve();
  return {
    ...readersOf(resource),
    node,
    alone: true,
    read: () => Promise.resolve({ configured: false, records: {}, nodes: [{ name: node, eligible: true }] }),
    readRecords: () => Promise.resolve(undefined),
    writeReport: nothing,
    writeScore: nothing,
    clearReseed: nothing,
    clearDegraded: nothing,
    deleteConstraints: nothing,
    isManaged: () => Promise.resolve(false),
    reportFailure: nothing,
    expectWrite: () => undefined,
    requireQuorum: nothing,
    confirmQuorum: nothing,
    addHistory: nothing,
    writeLastSeen: nothing,
    writeFloor: nothing,
    writeLagging: nothing,
    replaceRecords: nothing,
    enact: nothing,
  };
}

export async function openStore({ resource, node, guest }: Invocation, deadline: Deadline): Promise<Store> {
  if (node !== undefined) return pacemakerStore(resource, node, guest);
  try {
    const store = pacemakerStore(resource, (await runTool('crm_node', ['--name'], deadline)).trim());
    return (await store.read(deadline)).configured ? store : loneStore(resource, store.node);
  } catch (error) {
    if (error instanceof ToolError) return loneStore(resource, hostname());
    throw error;
  }
}
