import { Floor } from '../../../schemas/floor';
import { LastSeen, seenKey } from '../../../schemas/installation';
import { Lagging, laggingKey } from '../../../schemas/lagging';
import { MemberReport } from '../../../schemas/member-report';
import { floorKey, reportAttribute, reseedAttribute, scoreAttribute } from '../../../schemas/names';
import { readRecord, valueOf } from '../../../schemas/record';
import { consentKey, SchemaConsent } from '../../../schemas/schema-consent';
import { findGuest, isVacated } from './bundle';
import type { Observed } from '../protocol/observed';
import type { Records } from '../protocol/rewind';
import type { Board } from '../protocol/successor';
import { raiseToReportedSeal, raiseToUnheldSeal } from '../protocol/floor';
import { readProperty } from './attribute-sets';
import { isManagedOn, readBoard } from './board';
import type { Cib } from './cib';
import { listEligible } from './eligibility';
import type { ResourceIds } from './own-constraints';
import { runsWithoutQuorum } from './quorum';
import { readRecords, readStored } from './records';
import { readPairs, readXml, select, type XmlElement } from './xml';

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
  lastSeen?: LastSeen;
  /** Whether the node is in Corosync's ring, with or without Pacemaker. */
  votes?: true;
  /** Set where there is no report, and Pacemaker would have left a member running as it stopped. */
  unmanaged?: true;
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

/** Up to 2.1.6 these attributes are words; later they are the time at which the node joined, or 0. */
const hasJoined = (value = ''): boolean => /^(true|online|[1-9]\d*)$/.test(value);

const isOnline = ({ attributes }: XmlElement): boolean =>
  hasJoined(attributes.in_ccm) && hasJoined(attributes.crmd);

/** The clones and bundles that hold the resource. */
function findWrappers(configuration: XmlElement, resource: string): XmlElement[] {
  return ['clone', 'master', 'bundle']
    .flatMap((kind) => select(configuration, 'resources', kind))
    .filter((wrapper) => select(wrapper, 'primitive').some(({ attributes }) => attributes.id === resource));
}

const findLastFailure = (state: XmlElement, resource: string): XmlElement['attributes'] | undefined =>
  select(state, 'lrm', 'lrm_resources', 'lrm_resource', 'lrm_rsc_op').find(
    ({ attributes }) => attributes.id === `${resource}_last_failure_0`,
  )?.attributes;

/** `reasons` are those of the last failure on each node. */
function readFloor(
  cib: Cib,
  resource: string,
  nodes: NodeView[],
  reasons: Map<string, string>,
): Pick<CibView, 'floor' | 'floorRecord'> {
  const stored = readStored(cib, Floor, floorKey(resource));
  if (stored.kind === 'unreadable') return { floorRecord: 'unreadable' };
  let floor = valueOf(stored);
  for (const { name, report } of nodes) {
    floor = raiseToUnheldSeal(floor, name, reasons.get(name) ?? '') ?? floor;
    floor = raiseToReportedSeal(floor, name, report) ?? floor;
  }
  return floor === valueOf(stored) ? { floor } : { floor, floorRecord: 'unwritten' };
}

function readStockMaster(cib: Cib, wrappers: XmlElement[]): string | undefined {
  const isOvn = wrappers
    .flatMap((wrapper) => select(wrapper, 'primitive'))
    .some(({ attributes }) => attributes.type === 'ovndb-servers');
  return isOvn ? readProperty(cib, 'OVN_REPL_INFO') : undefined;
}

export function readCibView(text: string, resource: string): CibView {
  const cib = readXml(text, 'the CIB');
  const [configuration] = select(cib, 'configuration');
  if (!configuration) throw new Error('cannot read the CIB: it has no configuration');
  const wrappers = findWrappers(configuration, resource);
  const parent = { id: wrappers[0]?.attributes.id ?? resource };
  const states = select(cib, 'status', 'node_state');
  const online = states.filter(isOnline);
  const whole = { text, root: cib };
  const eligible = listEligible(whole, [resource, parent.id]).map(({ name }) => name);

  const reasons = new Map<string, string>();
  const nodes = select(configuration, 'nodes', 'node')
    .filter(({ attributes }) => attributes.type !== 'remote')
    .map((node): NodeView => {
      const { id, uname = '' } = node.attributes;
      const state = online.find(({ attributes }) => attributes.id === id);
      const pairs = state && readPairs(state, 'transient_attributes', 'instance_attributes');
      const report = valueOf(readRecord(MemberReport, pairs?.get(reportAttribute(resource))));
      // A container that dies runs no stop, and its host keeps what the member last said.
      const outlived = report?.role !== 'stopped' && isVacated(whole, resource, uname);
      const guest = findGuest(whole, resource, uname);
      const actor = guest ? states.find(({ attributes }) => attributes.uname === guest) : state;
      const failure = state && actor && findLastFailure(actor, resource);
      reasons.set(uname, failure?.['exit-reason'] ?? '');
      return {
        name: uname,
        eligible: eligible.includes(uname),
        report: outlived ? undefined : report,
        score: outlived ? undefined : pairs?.get(scoreAttribute(resource)),
        shownDegraded: failure?.['rc-code'] === '190' || undefined,
        votes:
          states.some(({ attributes }) => attributes.id === id && hasJoined(attributes.in_ccm)) || undefined,
        unmanaged: (!report && !isManagedOn(whole, resource, uname)) || undefined,
        reseed: pairs?.get(reseedAttribute(resource)) ? true : undefined,
        lastSeen: valueOf(readStored(whole, LastSeen, seenKey(resource, uname))),
      };
    });
  const scope = { cib: whole, resource: { id: resource, parent } };
  const board = readBoard(scope.cib, scope.resource, nodes);
  return {
    configured: wrappers.length > 0,
    ...readFloor(whole, resource, nodes, reasons),
    records: readRecords(whole, resource),
    lagging: Object.fromEntries(
      nodes.flatMap(({ name }) => {
        const record = valueOf(readStored(whole, Lagging, laggingKey(resource, name)));
        return record ? [[name, record]] : [];
      }),
    ),
    consent: valueOf(readStored(whole, SchemaConsent, consentKey(resource))),
    stockMaster: readStockMaster(whole, wrappers),
    inquorate: runsWithoutQuorum(whole) || undefined,
    nodes,
    steering: board && { ...scope, board },
  };
}
