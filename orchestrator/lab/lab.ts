import { randomBytes } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readCrmMon } from '../../agents/lib/cib/crm-mon';
import { connectTarget, keyOptions } from '../../agents/lib/ovsdb/targets';
import type { KeyFiles } from '../../agents/lib/protocol/spec';
import { Deadline } from '../../agents/lib/system/deadline';
import { CommandError, Exit, UsageError } from '../core/exit';
import { findShippedFolder } from '../core/shipped';
import { CHASSIS_PACKAGES, startChassis } from './chassis';
import { type ExecOptions, type ExecResult, findMachine, runInside } from './enter';
import { launchHub } from './launch';
import * as layout from './layout';
import { OVN_LEDGER } from './ledger/databases';
import { askPower } from './power';
import { requirePackages, requireRoot } from './prerequisites';
import { isRunning, type ProcessId } from './process-id';
import { awaitRaft, configureRaft, type RaftOptions, startRaft } from './raft';
import { checkName, endLab, findRecord, type LabRecord, sweepLabs } from './registry';
import { readRelease, type Release } from './release';
import { chooseSystems, HOST_SYSTEM, isServer, type Systems } from './system';

interface LabOptions extends RaftOptions {
  /** Random unless given. */
  name?: string;
  nodes?: number;
  /** How many hypervisors there are besides. */
  chassis?: number;
  /** A folder whose ovn-nb.ovsschema and ovn-sb.ovsschema every node has installed from the start. */
  schemas?: string;
  /** The root folder of the installation that the nodes run. Unless given, BATON_LAB_SYSTEM's, or the host's. */
  system?: string;
  /** One that nodes can be switched to, with `switchTo`. The hub runs it from the start. */
  nextSystem?: string;
  /** The nodes run a RAFT cluster under OVN's own units, and no Pacemaker. */
  raft?: boolean;
  /** With `raft`: members and clients speak TLS. */
  tls?: boolean;
  /** Is called before the nodes' first boot, to put files on their disks. */
  prepare?: (lab: Lab) => unknown;
  /** Keeps the lab up after this process has ended. */
  lasting?: boolean;
  log?: (line: string) => void;
}

function hasJoined(monitorXml: string, nodes: readonly string[], needsQuorum: boolean): boolean {
  const shown = readCrmMon(monitorXml);
  const joined = shown.nodes.filter(({ online, pending }) => online && !pending).map(({ name }) => name);
  return shown.hasDc && (shown.quorum || !needsQuorum) && nodes.every((node) => joined.includes(node));
}

/** A real Pacemaker or RAFT cluster on one machine; see docs/design/lab.md. */
export class Lab {
  readonly name: string;
  readonly nodes: string[];
  readonly chassis: string[];
  readonly vip = layout.VIP;
  readonly prefixLength = layout.PREFIX_LENGTH;
  /** Whether it came up as a RAFT cluster. */
  readonly raft: boolean;
  /** Set if it came up with TLS. */
  readonly keys: KeyFiles | undefined;
  /** The options that give those keys to any program of OVN. */
  readonly keyOptions: string[];
  /** Where clients connect: the VIP, or every member of a RAFT cluster. */
  readonly clientAddresses: string[];

  private constructor(private readonly record: LabRecord & { hub: ProcessId }) {
    this.name = record.name;
    this.nodes = layout.nameNodes(record.nodes);
    this.chassis = layout.nameChassis(record.chassis);
    this.raft = record.raft !== undefined;
    this.keys = record.raft?.tls ? layout.KEYS : undefined;
    this.keyOptions = keyOptions(this.keys);
    this.clientAddresses = this.raft ? this.nodes.map(layout.addressOf) : [this.vip];
  }

  /**
   * Resolves once the cluster has quorum, a DC and fencing, and no OVN resource yet; or with `raft`, once every
   * node is a member of both databases' clusters.
   */
  static async up(options: LabOptions = {}): Promise<Lab> {
    const { name = `run-${randomBytes(4).toString('hex')}`, nodes = 3, lasting = false, log } = options;
    checkName(name);
    if (!Number.isInteger(nodes) || nodes < 1 || nodes > layout.MAX_NODES) {
      throw new UsageError(`a lab has 1 to ${layout.MAX_NODES} nodes`);
    }
    if (options.tls && !options.raft) throw new UsageError('only a RAFT lab comes up with TLS: add --raft');
    const { chassis = 0 } = options;
    if (!Number.isInteger(chassis) || chassis < 0 || chassis > layout.MAX_NODES)
      throw new UsageError(`a lab has 0 to ${layout.MAX_NODES} chassis`);
    if (chassis > 0 && options.tls) throw new UsageError("the lab's chassis do not speak TLS");
    const raft = options.raft ? { tls: options.tls ?? false } : undefined;
    const first = options.schemas === undefined ? undefined : readRelease(options.schemas);
    const systems = chooseSystems(options.system, options.nextSystem);
    requireRoot();
    for (const system of new Set([HOST_SYSTEM, systems.first, systems.next ?? HOST_SYSTEM]))
      requirePackages(system);
    if (chassis > 0) requirePackages(isServer(systems.first) ? HOST_SYSTEM : systems.first, CHASSIS_PACKAGES);
    if (options.tls) requirePackages(HOST_SYSTEM, { openssl: 'openssl' });
    if (isServer(systems.first)) requirePackages(HOST_SYSTEM, { 'systemd-container': 'systemd-nspawn' });
    for (const swept of await sweepLabs()) log?.(`Swept up lab ${swept}, which a killed run had left`);

    const { record, release } = await launchHub(
      { name, nodes, chassis, lasting, raft },
      findShippedFolder(),
      systems,
    );
    const lab = new Lab(record);
    try {
      if (raft) await configureRaft(lab, options, first);
      await options.prepare?.(lab);
      log?.(`Booting ${lab.nodes.join(', ')}`);
      await Promise.all(lab.nodes.map((node) => lab.powerOn(node, { cluster: false })));
      log?.(raft ? 'Starting the databases and northd' : 'Starting Corosync and Pacemaker');
      await (raft ? startRaft(lab) : lab.startPacemaker(first, isServer(systems.first)));
      await Promise.all(lab.chassis.map((each) => lab.powerOn(each)));
      if (lasting) await release();
      return lab;
    } catch (error) {
      await lab.down();
      throw error;
    }
  }

  static attach(name: string): Lab {
    checkName(name);
    requireRoot();
    const record = findRecord(name);
    if (record && isRunning(record.hub)) return new Lab({ ...record, hub: record.hub });
    throw new CommandError(
      Exit.refused,
      `no lab named ${name} is up; start it with: baton lab up --name ${name}`,
    );
  }

  address(machine: string): string {
    return layout.addressOf(this.check(machine, layout.HUB));
  }

  /** A client's connection string for one of OVN's databases. */
  remote(key: keyof typeof OVN_LEDGER): string {
    return this.clientAddresses.map((host) => connectTarget(host, OVN_LEDGER[key].port, this.keys)).join(',');
  }

  isOn(machine: string): boolean {
    return findMachine(this.record.hub, this.check(machine, layout.HUB)) !== undefined;
  }

  /** The /proc folder of a machine's first process. Its root/ is the machine's file system. */
  locate(machine: string): string {
    const proc = findMachine(this.record.hub, this.check(machine, layout.HUB));
    if (proc !== undefined) return proc;
    const why = isRunning(this.record.hub) ? `${machine} is powered off` : `lab ${this.name} is down`;
    throw new CommandError(Exit.refused, why);
  }

  /** Where the host reaches a file under a node's /etc, /var or /usr, even while the node is off. */
  diskPath(node: string, path: string): string {
    return this.hubPath(join(layout.diskOf(this.check(node)), path));
  }

  /** Runs a command as root in a node or in 'hub'. Always rejects if that machine is off. */
  async exec(machine: string, argv: string[], options?: ExecOptions): Promise<ExecResult> {
    return runInside(this.locate(machine), argv, options);
  }

  /** Gives a shell command that, run as root on any node, installs the release's schemas there. */
  stageRelease(name: string, source: string | Release): string {
    if (!/^\w[\w.-]*$/.test(name)) {
      throw new UsageError(`${JSON.stringify(name)} cannot name a release`);
    }
    const { nb, sb } = typeof source === 'string' ? readRelease(source) : source;
    const folder = `${layout.RELEASES}/${name}`;
    mkdirSync(this.hubPath(folder), { recursive: true });
    for (const { file, text } of [nb, sb]) writeFileSync(this.hubPath(`${folder}/${file}`), text);
    return `install -m 644 ${folder}/*.ovsschema ${layout.SCHEMA_FOLDER}`;
  }

  /** Gives a shell command that, run as root on any node, reboots it into that system. */
  switchTo(system: keyof Systems): string {
    return `echo ${system} >${layout.SWITCH_FILE} && systemctl reboot`;
  }

  /** Stops Pacemaker, and so the node's resources, and then Corosync. In a RAFT lab, stops OVN's units. */
  async stopCluster(node: string): Promise<void> {
    // systemd does not wait for the parts of ovn-central unless they are named.
    const units = this.raft ? [...layout.OVN_PARTS, 'ovn-central'] : ['pacemaker', 'corosync'];
    await this.exec(this.check(node), ['systemctl', 'stop', ...units]);
  }

  /** Resolves once the node is online in the cluster. Its resources may still be starting, or a RAFT member's majority be missing. */
  async startCluster(node: string): Promise<void> {
    const units = this.raft ? ['ovn-central'] : ['corosync', 'pacemaker'];
    await this.exec(this.check(node), ['systemctl', 'start', ...units]);
    await (this.raft ? awaitRaft(this, [node], { connected: false }) : this.awaitMembers([node]));
  }

  /** Cuts the node's link and kills all its processes. Its disk stays. */
  async powerOff(node: string): Promise<void> {
    await askPower(this.hubPath(layout.POWER_SOCKET), { action: 'off', node: this.check(node) });
  }

  /** Boots the node and, unless `cluster` is false, goes on as `startCluster`. A server starts what is enabled. */
  async powerOn(node: string, { cluster = true } = {}): Promise<void> {
    await askPower(this.hubPath(layout.POWER_SOCKET), { action: 'on', node: this.check(node) });
    if (this.chassis.includes(node)) await startChassis(this, node);
    else if (cluster) await this.startCluster(node);
  }

  /** Copies each node's logs to `folder`/NODE, whether the node is on or off. */
  saveLogs(folder: string): Promise<void> {
    for (const node of [...this.nodes, ...this.chassis]) {
      for (const program of ['pacemaker', 'corosync', 'ovn', 'openvswitch', 'baton']) {
        const logs = this.diskPath(node, `/var/log/${program}`);
        if (existsSync(logs)) cpSync(logs, join(folder, node, program), { recursive: true });
      }
    }
    return Promise.resolve();
  }

  async down(): Promise<void> {
    await endLab(this.record);
    await sweepLabs();
  }

  private async startPacemaker(release: Release | undefined, onServers: boolean): Promise<void> {
    // A node that is not in Corosync's ring by the first election would be fenced.
    await this.execOnAll(['systemctl', 'start', 'corosync']);
    await this.execOnAll(['systemctl', 'start', 'pacemaker']);
    if (release) await this.execOnAll(['sh', '-c', this.stageRelease('first', release)]);
    if (!onServers) await this.execOnAll(['baton', 'install-agents']);
    await this.awaitMembers(this.nodes);
  }

  /** Waits until the first of `nodes` sees a DC and all of them online. Only the whole lab is sure of quorum. */
  private async awaitMembers(nodes: readonly string[]): Promise<void> {
    const [witness = ''] = nodes;
    const joined = await Deadline.after(90_000).until(async () => {
      const { failed, stdout } = await this.exec(witness, ['crm_mon', '--output-as=xml'], { reject: false });
      return !failed && hasJoined(stdout, nodes, nodes.length === this.nodes.length);
    }, 200);
    if (joined) return;
    const logs = ['/var/log/corosync/corosync.log', '/var/log/pacemaker/pacemaker.log'];
    const { stdout } = await this.exec(witness, ['tail', '-n', '10', ...logs], { reject: false });
    throw new Error(`${nodes.join(', ')} did not join the cluster in time\n${stdout}`);
  }

  private async execOnAll(argv: string[]): Promise<void> {
    await Promise.all(this.nodes.map((node) => this.exec(node, argv)));
  }

  private hubPath(path: string): string {
    return `${this.locate(layout.HUB)}/root${path}`;
  }

  private check(machine: string, ...others: string[]): string {
    const known = [...this.nodes, ...this.chassis, ...others];
    if (known.includes(machine)) return machine;
    throw new UsageError(`lab ${this.name} has ${known.join(', ')}, but no ${machine}`);
  }
}
