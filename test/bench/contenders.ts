import { Deadline } from '../../agents/lib/system/deadline';
import { readXml, select } from '../../agents/lib/system/xml';
import type { Lab } from '../../orchestrator/lab/lab';

// The agents under comparison. Each gets the same resource: the one that `baton setup` makes.

export type Contender = 'stock' | 'baton' | 'floor';

export const RESOURCE = 'ovndb_servers';
export const CLONE = `${RESOURCE}-clone`;
export const AGENT_FILES = {
  stock: '/usr/lib/ocf/resource.d/ovn/ovndb-servers',
  baton: '/usr/lib/ocf/resource.d/baton/ovndb-servers',
  floor: '/usr/lib/ocf/resource.d/floor/ovndb-servers',
};
const PROVIDERS = { stock: 'ovn', baton: 'baton', floor: 'floor' };

/** Only keeps its role. Clients write to servers that run beside it on every node, so what is left is Pacemaker and the VIP. */
const IDLE_AGENT = `#!/bin/sh
case $1 in
meta-data) exec ${AGENT_FILES.baton} meta-data ;;
start) echo 0 >/run/role; attrd_updater -n master-${RESOURCE} -U 10 ;;
promote) echo 8 >/run/role ;;
demote) echo 0 >/run/role ;;
stop) rm -f /run/role ;;
monitor) [ -e /run/role ] || exit 7; read -r role </run/role; exit "$role" ;;
esac
`;
const PLAIN_SERVERS = `mkdir -p /run/ovn; port=6641
for key in nb sb; do
  ovsdb-tool create /var/lib/ovn/$key.db /usr/share/ovn/ovn-$key.ovsschema
  ovsdb-server --detach --pidfile=/run/ovn/plain-$key.pid --unixctl=/run/ovn/$key.ctl --remote=ptcp:$port \\
    --remote=punix:/run/ovn/ovn\${key}_db.sock /var/lib/ovn/$key.db 2>/dev/null
  port=6642
done`;

export const sh = async (lab: Lab, node, line, input = '') =>
  (await lab.exec(node, ['bash', '-ec', line], { input, timeout: 900_000 })).stdout;

export const onAll = (lab: Lab, line, input = '') =>
  Promise.all(lab.nodes.map((node) => sh(lab, node, line, input)));

/** Asks seldom, since every question takes the processor from what is being measured. */
export async function waitFor<T>(what: string, ask: () => Promise<T>, every = 1000): Promise<NonNullable<T>> {
  let answer;
  if (await Deadline.after(300_000).until(async () => Boolean((answer = await ask())), every)) return answer;
  throw new Error(`gave up waiting for ${what}`);
}

/** The node that is master and has the VIP, once `members` run and Pacemaker has nothing under way. */
export async function findMaster(lab: Lab, members = lab.nodes.length, from = 'n1') {
  const { stdout } = await lab.exec(from, ['crm_mon', '--output-as=xml'], { reject: false });
  if (!stdout.includes('<summary')) return undefined;
  const root = readXml(stdout, "crm_mon's output");
  const nodeOf = (each) => each && select(each, 'node')[0]?.attributes.name;
  const running = select(root, 'resources', 'clone', 'resource').filter(
    ({ attributes }) => attributes.failed === 'false' && /^(Unp|P)romoted$/.test(attributes.role ?? ''),
  );
  const master = nodeOf(running.find(({ attributes }) => attributes.role === 'Promoted'));
  const vip = select(root, 'resources', 'resource').find(
    ({ attributes }) => attributes.id === `${RESOURCE}-vip`,
  );
  return running.length >= members && vip?.attributes.role === 'Started' && nodeOf(vip) === master
    ? master
    : undefined;
}

/** Waits until a row written on the master has reached every node, which means the same for either agent. */
export async function awaitSync(lab: Lab, contender: Contender): Promise<string> {
  const master = await waitFor('a master and every member', () => findMaster(lab));
  if (contender === 'floor') return master;
  const name = `bench-${Date.now()}`;
  for (const [key, database] of Object.entries({ nb: 'OVN_Northbound', sb: 'OVN_Southbound' })) {
    const transact = (node, operation) =>
      lab.exec(
        node,
        [
          'ovsdb-client',
          'transact',
          `unix:/run/ovn/ovn${key}_db.sock`,
          JSON.stringify([database, operation]),
        ],
        { reject: false },
      );
    // northd removes no row of these tables.
    const [table, map] = key === 'nb' ? ['DHCP_Options', 'external_ids'] : ['Controller_Event', 'event_info'];
    const mark = ['map', [['bench', name]]];
    const row = { [map]: mark, ...(key === 'sb' && { event_type: 'empty_lb_backends' }) };
    await waitFor('a write', async () =>
      (await transact(master, { op: 'insert', table, row })).stdout.includes('uuid'),
    );
    const find = { op: 'select', table, where: [[map, '==', mark]], columns: [map] };
    for (const node of lab.nodes)
      await waitFor(`${node} to be in sync`, async () => (await transact(node, find)).stdout.includes(name));
  }
  // Without northd, status is degraded.
  if (contender === 'baton')
    await waitFor('convergence', async () =>
      /"converged": ?true/.test(await sh(lab, 'n1', 'baton status --json || true')),
    );
  return master;
}

export async function deploy(lab: Lab, contender: Contender, { northd = true } = {}) {
  if (contender === 'floor') {
    await onAll(lab, `install -D /dev/null ${AGENT_FILES.floor}; cat >${AGENT_FILES.floor}`, IDLE_AGENT);
    await onAll(lab, PLAIN_SERVERS);
  }
  const setup = `baton setup --master-ip ${lab.vip} --cidr-netmask ${lab.prefixLength} --yes --param manage_northd=${northd ? 'yes' : 'no'}`;
  await sh(
    lab,
    'n1',
    `cibadmin --query >/tmp/draft.xml
     CIB_file=/tmp/draft.xml ${setup}
     sed -i 's/provider="baton"/provider="${PROVIDERS[contender]}"/' /tmp/draft.xml
     CIB_file=/tmp/draft.xml cibadmin --query --scope configuration | cibadmin --replace --scope configuration --xml-pipe`,
  );
  await awaitSync(lab, contender);
}

/** Leaves the lab as it was before `deploy`. */
export async function remove(lab: Lab) {
  await sh(
    lab,
    'n1',
    `crm_resource -r ${CLONE} --meta -p target-role -v Stopped; crm_resource --wait --timeout=120s
     cibadmin --replace --force --scope constraints --xml-text '<constraints/>'
     cibadmin --delete-all --force --xpath '//resources/*[@id!="fencing"] | //cluster_property_set[@id="ovn_ovsdb_master_server"]'
     crm_resource --refresh; crm_resource --wait --timeout=120s`,
  );
  await onAll(
    lab,
    `for file in /run/ovn/plain-*.pid; do [ ! -e "$file" ] || kill "$(cat "$file")"; done
     for name in master baton-report; do attrd_updater --delete --name=$name-${RESOURCE}; done
     crm_attribute --node "$(hostname)" --name master-${RESOURCE} --lifetime forever --delete
     find /var/lib/ovn /run/baton -mindepth 1 -delete 2>/dev/null || true`,
  );
}
