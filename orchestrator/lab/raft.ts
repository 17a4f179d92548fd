// A RAFT cluster as a Debian site runs one: the package's own units, with ovn-ctl's options in /etc/default/ovn-central.
import { readFileSync } from 'node:fs';
import { OVN_DATABASES } from '../../agents/lib/ovsdb/ovn-layout';
import { withSession } from '../../agents/lib/ovsdb/json-rpc';
import type { KeyFiles } from '../../agents/lib/protocol/spec';
import { Deadline } from '../../agents/lib/system/deadline';
import type { ExecOptions, ExecResult } from './enter';
import { Disk } from './hub/disk';
import { HUB, KEYS, OVN_PARTS, SCHEMA_FOLDER, UNITS, WANTED_UNITS } from './layout';
import { OVN_LEDGER } from './ledger/databases';
import { readStanding, type Standing } from './ledger/standing';
import type { Release } from './release';

export interface RaftOptions {
  /** In milliseconds; ovsdb-server's own unless given. */
  electionTimer?: number;
  /** Whether the nodes run northd; they do unless this is false. */
  northd?: boolean;
}

type Key = keyof typeof OVN_LEDGER;

/** What this needs of a lab. */
interface Lab {
  nodes: string[];
  keys: KeyFiles | undefined;
  address(machine: string): string;
  remote(key: Key): string;
  isOn(machine: string): boolean;
  locate(machine: string): string;
  diskPath(node: string, path: string): string;
  exec(machine: string, argv: string[], options?: ExecOptions): Promise<ExecResult>;
}

const FOUNDER = 'n1';

function listOptions(lab: Lab, node: string, { electionTimer }: RaftOptions): string[] {
  const { keys } = lab;
  const giveKeys = (daemon: string): string[] =>
    keys
      ? [
          `--ovn-${daemon}-ssl-key=${keys.privateKey}`,
          `--ovn-${daemon}-ssl-cert=${keys.certificate}`,
          `--ovn-${daemon}-ssl-ca-cert=${keys.caCertificate}`,
        ]
      : [];
  const ends = Object.entries(node === FOUNDER ? { local: node } : { local: node, remote: FOUNDER });
  const forDatabases = OVN_DATABASES.flatMap(({ key }) => [
    ...ends.flatMap(([end, member]) => [
      `--db-${key}-cluster-${end}-addr=${lab.address(member)}`,
      ...(keys ? [`--db-${key}-cluster-${end}-proto=ssl`] : []),
    ]),
    ...(keys ? giveKeys(`${key}-db`) : [`--db-${key}-create-insecure-remote=yes`]),
    ...(electionTimer === undefined ? [] : [`--db-${key}-election-timer=${electionTimer}`]),
    `--ovn-northd-${key}-db=${lab.remote(key)}`,
  ]);
  return [...forDatabases, ...giveKeys('northd')];
}

/** One certificate serves every machine, since OVS checks no name. */
async function installKeys(lab: Lab): Promise<void> {
  const { privateKey, certificate, caCertificate } = KEYS;
  const request = 'openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 365';
  const script = [
    `${request} -subj /CN=lab-ca -keyout /run/ca.key -out ${caCertificate}`,
    `${request} -subj /CN=lab -keyout ${privateKey} -out ${certificate} -CA ${caCertificate} -CAkey /run/ca.key`,
  ];
  await lab.exec(HUB, ['sh', '-ec', script.join('\n')]);
  for (const file of Object.values(KEYS)) {
    const text = readFileSync(`${lab.locate(HUB)}/root${file}`, 'utf8');
    for (const node of lab.nodes) new Disk(lab.diskPath(node, '/')).write(file, text, 0o600);
  }
}

/** Before the first boot, at which a server's units would found databases of their own. */
export async function configureRaft(lab: Lab, options: RaftOptions, release?: Release): Promise<void> {
  if (lab.keys) await installKeys(lab);
  for (const node of lab.nodes) {
    const disk = new Disk(lab.diskPath(node, '/'));
    disk.write('/etc/default/ovn-central', `OVN_CTL_OPTS="${listOptions(lab, node, options).join(' ')}"\n`);
    for (const { file, text } of Object.values(release ?? {})) disk.write(`${SCHEMA_FOLDER}/${file}`, text);
    for (const unit of ['corosync', 'pacemaker']) disk.remove(`${WANTED_UNITS}/${unit}.service`);
    for (const unit of OVN_PARTS) disk.remove(`${UNITS}/${unit}.service`);
    if (options.northd === false) disk.link(`${UNITS}/ovn-northd.service`, '/dev/null');
  }
}

/** Undefined while the node is off, or its server does not answer. */
async function askMember(lab: Lab, node: string, key: Key): Promise<Standing | undefined> {
  if (!lab.isOn(node)) return undefined;
  const { socket, name } = OVN_LEDGER[key];
  const deadline = Deadline.after(2000);
  return withSession({ path: `${lab.locate(node)}/root${socket}` }, deadline, (session) =>
    readStanding(session, name, deadline),
  ).catch(() => undefined);
}

export async function findLeader(lab: Lab, key: Key): Promise<string | undefined> {
  const standings = await Promise.all(lab.nodes.map((node) => askMember(lab, node, key)));
  return lab.nodes.find((_, at) => standings[at]?.leader && standings[at].connected);
}

/** Waits until both servers on each of `nodes` are in touch with a majority or, without `connected`, just answer. */
export async function awaitRaft(lab: Lab, nodes = lab.nodes, { connected = true } = {}): Promise<void> {
  const deadline = Deadline.after(180_000);
  for (const node of nodes) {
    for (const { key, title } of OVN_DATABASES) {
      const isReady = async (): Promise<boolean> => {
        const standing = await askMember(lab, node, key);
        return standing !== undefined && (standing.connected || !connected);
      };
      if (await deadline.until(isReady, 50)) continue;
      const logs = [`/var/log/ovn/ovsdb-server-${key}.log`, '/var/log/ovn/units.log'];
      const { stdout } = await lab.exec(node, ['tail', '-n', '10', ...logs], { reject: false });
      throw new Error(`the ${title} on ${node} did not join the cluster in time\n${stdout}`);
    }
  }
}

/** The nodes are on. Whoever finds no server waits longer after each try, so the founder starts first and northd last. */
export async function startRaft(lab: Lab): Promise<void> {
  const start = (nodes: string[], units: string[]): Promise<unknown> =>
    Promise.all(nodes.map((node) => lab.exec(node, ['systemctl', 'start', ...units])));
  const servers = OVN_DATABASES.map(({ key }) => `ovn-ovsdb-server-${key}`);
  for (const nodes of [[FOUNDER], lab.nodes.filter((node) => node !== FOUNDER)]) {
    await start(nodes, servers);
    await awaitRaft(lab, nodes);
  }
  for (const { key } of OVN_DATABASES) {
    // ovn-ctl's own `init` runs before the server listens.
    const listen = lab.keys ? ['--', 'set-connection', `pssl:${OVN_LEDGER[key].port}`] : [];
    await lab.exec(FOUNDER, [`ovn-${key}ctl`, '--no-leader-only', 'init', ...listen]);
  }
  await start(lab.nodes, ['ovn-central']);
}
