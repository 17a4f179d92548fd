import { hostname } from 'node:os';
import type * as z from 'zod/mini';
import type { Floor } from '../../../schemas/floor';
import { addEvents, History, type HistoryEvent } from '../../../schemas/history';
import { LastSeen, seenKey } from '../../../schemas/installation';
import { type Lagging, laggingKey } from '../../../schemas/lagging';
import type { MemberReport } from '../../../schemas/member-report';
import {
  floorKey,
  historyKey,
  reportAttribute,
  reseedAttribute,
  scoreAttribute,
} from '../../../schemas/names';
import { formatRecord, valueOf } from '../../../schemas/record';
import type { Deadline } from '../../lib/system/deadline';
import type { Ruling } from '../../lib/protocol/arbiter';
import type { Records } from '../../lib/protocol/rewind';
import { UNFIT_SCORE } from '../rules/score';
import type { Invocation } from '../../ocf/invocation';
import { runTool, ToolError } from '../../lib/system/run-tool';
import { isManagedOn } from '../../lib/cib/board';
import { buildPatch, type Cib, findById } from '../../lib/cib/cib';
import { type CibView, readCibView, type Steering } from '../../lib/cib/cib-view';
import { enacting } from '../../lib/cib/claims';
import { guardByQuorum } from '../../lib/cib/quorum';
import {
  readRecords,
  readStored,
  recordMarkup,
  replacingRecords,
  templateMarkup,
} from '../../lib/cib/records';
import { type Markup, readXml, xpathText } from '../../lib/cib/xml';

/** What one member reads from the cluster and writes to it. Attributes reach the CIB a moment later. */
export interface Store {
  node: string;
  /** Run by hand, outside any cluster. */
  alone: boolean;
  read(deadline: Deadline): Promise<CibView>;
  /** Undefined if the cluster does not have the resource. */
  readRecords(deadline: Deadline): Promise<{ cib: Cib; records: Records } | undefined>;
  writeReport(report: MemberReport, deadline: Deadline): Promise<void>;
  writeScore(score: string, deadline: Deadline): Promise<void>;
  clearReseed(deadline: Deadline): Promise<void>;
  /** Pacemaker shows a degraded monitor for ever, and a cleanup would wipe real failures with it. */
  clearDegraded(deadline: Deadline): Promise<void>;
  deleteConstraints(ids: string[], deadline: Deadline): Promise<void>;
  /** Whether Pacemaker would act on a failure of this member. */
  isManaged(deadline: Deadline): Promise<boolean>;
  /** Has Pacemaker recover this member, as after a failed monitor. */
  reportFailure(deadline: Deadline): Promise<void>;
  /** Asks for quorum now, beside other work, for a write that follows at once. */
  expectWrite(deadline: Deadline): void;
  /** These throw without quorum. This one waits for a message to go round Corosync's ring, which a partition holds up. */
  confirmQuorum(deadline: Deadline): Promise<void>;
  writeLastSeen(seen: LastSeen, deadline: Deadline): Promise<void>;
  addHistory(events: HistoryEvent[], deadline: Deadline): Promise<void>;
  writeFloor(floor: Floor, deadline: Deadline): Promise<void>;
  writeLagging(lagging: Lagging, deadline: Deadline): Promise<void>;
  /** These also throw, with nothing changed, if the CIB is no longer the one that was `seen`. */
  replaceRecords(seen: Cib, records: Records, deadline: Deadline): Promise<void>;
  enact(seen: Steering, ruling: Ruling, deadline: Deadline): Promise<void>;
}

const queryCib = async (deadline: Deadline): Promise<Cib> => {
  const text = await runTool('cibadmin', ['--query'], deadline);
  return { text, root: readXml(text, 'the CIB') };
};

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
    const { xml } = templateMarkup(resource, recordMarkup(name, formatRecord(record)));
    await runTool(
      'cibadmin',
      ['--modify', '--allow-create', '--scope=resources', '--xml-text', xml],
      deadline,
    );
  };
  const patch = async (seen: Cib, changes: Markup[], deadline: Deadline): Promise<void> => {
    await requireQuorum(deadline);
    await runTool('cibadmin', ['--patch', '--xml-pipe'], deadline, { input: buildPatch(seen, changes).xml });
  };
  return {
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
      const record = `lrm_rsc_op[@id=${xpathText(`${resource}_last_failure_0`)}][@rc-code="190" ]`;
      await runTool(
        'cibadmin',
        ['--delete', '--xpath', `//node_state[@uname=${xpathText(runsOn)}]//${record}`],
        deadline,
      );
    },
    async deleteConstraints(ids, deadline) {
      const which = ids.map((id) => `@id=${xpathText(id)}`).join(' or ');
      const xpath = `/cib/configuration/constraints/rsc_location[${which}]`;
      await runTool('cibadmin', ['--delete-all', '--force', '--xpath', xpath], deadline);
    },
    isManaged: async (deadline) => isManagedOn(await queryCib(deadline), resource, node),
    async reportFailure(deadline) {
      // The controller ignores a failure that a guest reports. This score has it demoted, and its monitor does the rest.
      if (runsOn !== node) await writeAttribute(scoreAttribute(resource), UNFIT_SCORE, deadline);
      else await runTool('crm_resource', ['--fail', `--resource=${resource}`, `--node=${node}`], deadline);
    },
    expectWrite,
    async confirmQuorum(deadline) {
      // Every change goes round the ring, even one that changes nothing.
      await runTool('cibadmin', ['--delete', '--xpath', '/cib/status/baton-nothing'], deadline);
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
function loneStore(node: string): Store {
  const nothing = (): Promise<void> => Promise.resolve();
  return {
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
    return (await store.read(deadline)).configured ? store : loneStore(store.node);
  } catch (error) {
    if (error instanceof ToolError) return loneStore(hostname());
    throw error;
  }
}
