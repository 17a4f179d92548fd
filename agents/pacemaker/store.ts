import { hostname } from 'node:os';
import type { Floor } from '../../schemas/floor';
import type { MemberReport } from '../../schemas/member-report';
import { floorProperty, propertySet, reportAttribute, scoreAttribute } from '../../schemas/names';
import type { Deadline } from '../deadline';
import type { Invocation } from '../ocf/invocation';
import { runTool, ToolError } from '../process/run-tool';
import { type CibView, readCibView } from './cib-view';

/** What one member reads from the cluster and writes to it. Attributes reach the CIB a moment later. */
export interface Store {
  node: string;
  /** Run by hand, outside any cluster. */
  alone: boolean;
  read(deadline: Deadline): Promise<CibView>;
  writeReport(report: MemberReport, deadline: Deadline): Promise<void>;
  /** Undefined deletes the score. */
  writeScore(score: string | undefined, deadline: Deadline): Promise<void>;
  /** Throws without quorum. */
  writeFloor(floor: Floor, deadline: Deadline): Promise<void>;
}

function pacemakerStore(resource: string, node: string): Store {
  const writeAttribute = async (
    name: string,
    value: string | undefined,
    deadline: Deadline,
  ): Promise<void> => {
    const change = value === undefined ? '--delete' : `--update=${value}`;
    await runTool('attrd_updater', [`--node=${node}`, `--name=${name}`, change], deadline);
  };
  return {
    node,
    alone: false,
    read: async (deadline) => readCibView(await runTool('cibadmin', ['--query'], deadline), resource),
    writeReport: (report, deadline) =>
      writeAttribute(reportAttribute(resource), JSON.stringify(report), deadline),
    writeScore: (score, deadline) => writeAttribute(scoreAttribute(resource), score, deadline),
    async writeFloor(floor, deadline) {
      // The CIB takes writes without quorum, and its own have-quorum lags behind Corosync.
      const quorum = await runTool('crm_node', ['--quorum'], deadline);
      if (quorum.trim() !== '1') throw new Error('this node has no quorum');
      const where = [
        '--type=crm_config',
        `--set-name=${propertySet(resource)}`,
        `--name=${floorProperty(resource)}`,
      ];
      await runTool('crm_attribute', [...where, `--update=${JSON.stringify(floor)}`], deadline);
    },
  };
}

/** Where no cluster has the resource, as under ocf-tester, the member is a cluster of one and there is no one to tell. */
function loneStore(node: string): Store {
  const nothing = (): Promise<void> => Promise.resolve();
  return {
    node,
    alone: true,
    read: () => Promise.resolve({ configured: false, nodes: [{ name: node, eligible: true }] }),
    writeReport: nothing,
    writeScore: nothing,
    writeFloor: nothing,
  };
}

export async function openStore({ resource, node }: Invocation, deadline: Deadline): Promise<Store> {
  if (node !== undefined) return pacemakerStore(resource, node);
  try {
    const store = pacemakerStore(resource, (await runTool('crm_node', ['--name'], deadline)).trim());
    return (await store.read(deadline)).configured ? store : loneStore(store.node);
  } catch (error) {
    if (error instanceof ToolError) return loneStore(hostname());
    throw error;
  }
}
