// The update on OVN's own agent, as operators run it: standby, install, unstandby, node by node.
import { Deadline } from '../../agents/lib/system/deadline';
import { readCrmMon } from '../../agents/lib/cib/crm-mon';
import type { Lab } from '../lab/lab';
import type { Scenario, Terminal } from './scenario';

const RESOURCE = 'ovndb_servers';
const CLONE = `${RESOURCE}-clone`;
const VIP = `${RESOURCE}-vip`;

interface Observed {
  master: string | undefined;
  /** The nodes on which the resource runs, the master's included. */
  running: string[];
  vipNode: string | undefined;
  failures: number;
}

async function observe(lab: Lab): Promise<Observed> {
  const { resources, failures } = readCrmMon((await lab.exec('n1', ['crm_mon', '--output-as=xml'])).stdout);
  const placed = resources.flatMap(({ id, role, node, failed }) =>
    node === undefined || failed || role === 'Starting' ? [] : { id, role, node },
  );
  return {
    master: placed.find(({ role }) => role === 'Promoted' || role === 'Master')?.node,
    running: placed.filter(({ id }) => id === RESOURCE).map(({ node }) => node),
    vipNode: placed.find(({ id }) => id === VIP)?.node,
    failures: failures.length,
  };
}

const isServing = ({ master, vipNode }: Observed): boolean => master !== undefined && master === vipNode;

const isWhole = (lab: Lab, now: Observed): boolean =>
  isServing(now) && now.running.length === lab.nodes.length;

/** Creates the resources of OVN's integration guide, and resolves once one member is master and all run. */
export async function setUpStock(lab: Lab, ...parameters: string[]): Promise<void> {
  const isOld = (await lab.exec('n1', ['crm_mon', '--version'])).stdout.startsWith('Pacemaker 2.0.');
  const [promoted, unpromoted] = isOld
    ? (['Master', 'Slave'] as const)
    : (['Promoted', 'Unpromoted'] as const);
  const agent = ['ocf:ovn:ovndb-servers', `master_ip=${lab.vip}`, 'manage_northd=yes', ...parameters];
  const monitors = [
    'op',
    'monitor',
    'interval=4s',
    `role=${promoted}`,
    'monitor',
    'interval=5s',
    `role=${unpromoted}`,
  ];
  // Half the agent's advice: a start that cannot replicate spins until its timeout.
  const start = ['start', 'timeout=15s'];
  const address = ['ocf:heartbeat:IPaddr2', `ip=${lab.vip}`, `cidr_netmask=${lab.prefixLength}`];
  const draft = ['-f', '/tmp/stock.xml'];
  for (const words of [
    ['cluster', 'cib', '/tmp/stock.xml'],
    [...draft, 'resource', 'create', RESOURCE, ...agent, ...monitors, ...start, 'promotable', 'notify=true'],
    [...draft, 'resource', 'create', VIP, ...address],
    [...draft, 'constraint', 'order', 'promote', CLONE, 'then', VIP],
    [...draft, 'constraint', 'colocation', 'add', VIP, 'with', promoted, CLONE],
    ['cluster', 'cib-push', '/tmp/stock.xml', '--config'],
  ]) {
    await lab.exec('n1', ['pcs', ...words]);
  }
  const started = await Deadline.after(90_000).until(async () => isWhole(lab, await observe(lab)), 300);
  if (!started) throw new Error('the stock agent did not start on every node');
}

async function updateNode({ lab, say }: Terminal, node: string, install: string): Promise<void> {
  const changeNode = async (how: string): Promise<Observed> => {
    await lab.exec(node, ['pcs', 'node', how, node]);
    await lab.exec(node, ['crm_resource', '--wait', '--timeout=60s'], { reject: false });
    return observe(lab);
  };
  say(`${node}: standby, install, unstandby`);
  if (!isServing(await changeNode('standby'))) say(`${node}: NO MASTER while it is in standby`);
  await lab.exec(node, ['sh', '-c', install]);
  const { running } = await changeNode('unstandby');
  say(`${node}: ${running.includes(node) ? 'is back' : 'FAILED to start'}`);
}

export const STOCK_SCENARIO: Scenario = {
  heading: 'Deploying ocf:ovn:ovndb-servers',
  setUp: ({ lab }) => setUpStock(lab),
  async update(terminal, install) {
    const { master } = await observe(terminal.lab);
    const masterLast = terminal.lab.nodes.toSorted((a, b) => Number(a === master) - Number(b === master));
    for (const node of masterLast) await updateNode(terminal, node, install);
    return true;
  },
  async showStatus({ lab, show }) {
    await show('n1', ['pcs', 'status']);
    const now = await observe(lab);
    return isWhole(lab, now) && now.failures === 0;
  },
};
