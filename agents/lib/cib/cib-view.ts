import { Floor } from '../../../schemas/floor';
import { LastSeen, seenKey } from '../../../schemas/installation';
import { MemberReport } from '../../../schemas/member-report';
import { floorKey, reportAttribute, reseedAttribute, scoreAttribute } from '../../../schemas/names';
import { readRecord, valueOf } from '../../../schemas/record';
import { consentKey, SchemaConsent } from '../../../schemas/schema-consent';
import { readLagging } from '../protocol/lagging';
import { deriveFloor } from '../protocol/floor';
import type { Observed } from '../protocol/observed';
import type { Records } from '../protocol/rewind';
import type { Board } from '../protocol/successor';
import { isManagedOn, readBoard } from './board';
import { findGuest, isVacated } from './bundle';
import { type Cib, parseCib } from './cib';
import { listEligible } from './eligibility';
import { listNodes } from './nodes';
import type { ResourceIds } from './own-constraints';
import { runsWithoutQuorum } from './quorum';
import { readRecords, readStored } from './records';
import { listCloned } from './resources';
import { readProperty } from './settings';
import { type ActionResult, findResult, listNodeStates, readFailCount } from './status';
import { listConfigured } from './xml/tree';

/** OCF's exit codes. */
const DEGRADED = 190;
const PROMOTED = [8, 9, 191];

export interface NodeView {
  name: string;
  /** False where the configuration keeps the resource off this node for good. */
  eligible: boolean;
  /** Both are absent while the node is offline, or once its container has died. */
  report?: MemberReport;
  score?: string;
  /** Whether an operator has asked for a fresh copy there. */
  reseed?: true;
  /** Whether Pacemaker still shows a degraded monitor there. */
  shownDegraded?: true;
  /** Those that have not been cleaned up, and the time of the last in milliseconds. */
  failedPromotes?: { count: number; time: number };
  lastSeen?: LastSeen;
  /** Whether the node is in Corosync's ring, with or without Pacemaker. */
  votes?: true;
  /** Set where there is no report, and Pacemaker would have left a member running as it stopped. */
  unmanaged?: true;
  /** Set where there is no report, and Pacemaker cannot rule out that a master runs. */
  mayServe?: true;
}

/** What the claims are judged on, with the CIB against which a change is guarded. */
export interface Steering {
  cib: Cib;
  resource: ResourceIds;
  board: Board;
}

/** What an agent needs from the CIB. */
export interface CibView {
  /** Whether the cluster has this resource at all. */
  configured: boolean;
  floor?: Floor;
  floorRecord?: Observed['floorRecord'];
  /** The texts of its lasting records. */
  records: Records;
  lagging?: Observed['lagging'];
  consent?: SchemaConsent;
  /** The node that OVN's own agent promoted last, if the resource took that agent's place. */
  stockMaster?: string;
  /** There is no quorum, and `no-quorum-policy` lets the members run on. */
  inquorate?: true;
  nodes: NodeView[];
  /** Absent unless there are claims, or constraints left from one. */
  steering?: Steering;
}

const showsMaster = ({ action, exitCode }: ActionResult): boolean =>
  action === 'promote' || (action === 'demote' && exitCode !== 0) || PROMOTED.includes(exitCode);

export function readCibView(text: string, resource: string): CibView {
  const cib = parseCib(text);
  if (listConfigured(cib).length === 0) throw new Error('cannot read the CIB: it has no configuration');
  const primitive = listCloned(cib).find(({ id }) => id === resource);
  const ids = { id: resource, parent: { id: primitive?.parent.id ?? resource } };
  const eligible = listEligible(cib, [resource, ids.parent.id]).map(({ name }) => name);

  const reasons = new Map<string, string | undefined>();
  const nodes = listNodes(cib)
    .filter(({ type }) => type !== 'remote')
    .map(({ id, name }): NodeView => {
      const states = listNodeStates(cib).filter((each) => each.id === id);
      const state = states.find(({ online }) => online);
      const pairs = state?.attributes;
      const report = valueOf(readRecord(MemberReport, pairs?.get(reportAttribute(resource))));
      // A container that dies runs no stop, and its host keeps what the member last said.
      const outlived = report?.role !== 'stopped' && isVacated(cib, resource, name);
      const guest = findGuest(cib, resource, name);
      // Read for an offline node too: the reason may hold a seal that no other member has.
      const failure = findResult(cib, guest ?? name, resource, 'last_failure');
      reasons.set(name, failure?.exitReason);
      const lastSeen = valueOf(readStored(cib, LastSeen, seenKey(resource, name)));
      const unmanaged = !report && !isManagedOn(cib, resource, name);
      const last = report ? undefined : findResult(cib, guest ?? name, resource, 'last');
      // A node's history outlasts its Pacemaker. It goes when the node is fenced, or joins again to be probed.
      const isUnprobed = state && lastSeen && (!last || last.pending) && !isVacated(cib, resource, name);
      const mayServe = states.some(({ expected }) => expected)
        ? unmanaged && isUnprobed
        : last && showsMaster(last);
      return {
        name,
        eligible: eligible.includes(name),
        report: outlived ? undefined : report,
        score: outlived ? undefined : pairs?.get(scoreAttribute(resource)),
        shownDegraded: (state !== undefined && failure?.exitCode === DEGRADED) || undefined,
        failedPromotes: readFailCount(cib, guest ?? name, resource, 'promote'),
        votes: states.some(({ votes }) => votes) || undefined,
        unmanaged: unmanaged || undefined,
        mayServe: mayServe || undefined,
        reseed: pairs?.get(reseedAttribute(resource)) ? true : undefined,
        lastSeen,
      };
    });
  const board = readBoard(cib, ids, nodes);
  const records = readRecords(cib, resource);
  return {
    configured: primitive !== undefined,
    ...deriveFloor(
      readStored(cib, Floor, floorKey(resource)),
      nodes.map(({ name, report }) => ({ name, report, exitReason: reasons.get(name) })),
    ),
    records,
    lagging: readLagging(records, resource),
    consent: valueOf(readStored(cib, SchemaConsent, consentKey(resource))),
    stockMaster: primitive?.type === 'ovndb-servers' ? readProperty(cib, 'OVN_REPL_INFO') : undefined,
    inquorate: runsWithoutQuorum(cib) || undefined,
    nodes,
    steering: board && { cib, resource: ids, board },
  };
}
