import { type ChildProcess, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { execa, execaSync } from 'execa';
import { expect, vi } from 'vitest';
import { OVN_DATABASES } from '../agents/lib/ovsdb/ovn-layout';
import { openRaft } from '../orchestrator/backends/raft/backend';
import { makeAuthority } from './pki';

// A real RAFT cluster on loopback: each member is two ovsdb-servers and an sshd, on an address of its own. The members
// share this machine's files, so each has its folders in OVN's variables, and only commands can start and stop it.

const PORTS = { nb: { client: 16641, raft: 16643 }, sb: { client: 16642, raft: 16644 } };
const SSH_PORT = 16622;

export type Key = keyof typeof PORTS;

export interface RaftOptions {
  members?: number;
  /** A folder with the two schemas, which each member gets a copy of as its installed ones. */
  schemas?: string;
  electionTimer?: number;
  /** Between the members. */
  tls?: boolean;
}

const readPid = (file: string): number => (existsSync(file) ? Number(readFileSync(file, 'utf8')) : 0);

export class RaftCluster {
  readonly folder = mkdtempSync('/tmp/baton-raft-');
  readonly nodes: string[];
  /** For `startMember` and `stopMember`, or their options. */
  readonly commands = { startCommand: `sh ${this.folder}/start` };
  private readonly network = `127.${randomInt(1, 255)}.${randomInt(1, 255)}`;
  private readonly sshds = new Map<string, ChildProcess>();

  private constructor(private readonly options: RaftOptions) {
    this.nodes = Array.from({ length: options.members ?? 3 }, (_, at) => `n${at + 1}`);
  }

  /** n1 founds both clusters, and so leads them at first. */
  static async up(options: RaftOptions = {}): Promise<RaftCluster> {
    const cluster = new RaftCluster(options);
    try {
      cluster.prepare();
      for (const node of cluster.nodes) {
        for (const { key } of OVN_DATABASES) cluster.makeFile(node, key, node === 'n1' ? undefined : 'n1');
        await Promise.all([cluster.start(node), cluster.startSsh(node)]);
        await cluster.awaitConnected(node);
      }
      return cluster;
    } catch (error) {
      cluster.down();
      throw error;
    }
  }

  address = (node: string): string => `${this.network}.${node.slice(1)}`;
  raftAddress = (node: string, key: Key): string =>
    `${this.options.tls ? 'ssl' : 'tcp'}:${this.address(node)}:${PORTS[key].raft}`;
  /** What a client that lists every member is given. */
  remotes = (key: Key): string =>
    this.nodes.map((node) => `tcp:${this.address(node)}:${PORTS[key].client}`).join();
  file = (node: string, key: Key): string => join(this.folder, node, 'data', `ovn${key}_db.db`);
  socket = (node: string, key: Key): string => join(this.folder, node, 'run', `ovn${key}_db.sock`);
  /** 0 unless it runs. */
  pid = (node: string, key: Key): number => readPid(join(this.folder, node, 'run', `ovn${key}_db.pid`));

  /** The environment of a process on that member. Its `ssh` is the real one, with this cluster's configuration. */
  env(node: string): Record<string, string> {
    const own = (name: string): string => join(this.folder, node, name);
    return {
      HOSTNAME: node,
      ADDRESS: this.address(node),
      OVN_RUNDIR: own('run'),
      OVN_DBDIR: own('data'),
      OVN_LOGDIR: own('log'),
      OVN_SYSCONFDIR: own('etc'),
      OVN_PKGDATADIR: own('share'),
      PATH: `${this.folder}/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin`,
    };
  }

  /** Makes this process one on that member, and gives a new backend. */
  enter(node: string) {
    for (const [name, value] of Object.entries(this.env(node))) vi.stubEnv(name, value);
    return openRaft({});
  }

  /** One that joins the member `remote`, or else founds a cluster. */
  makeFile(node: string, key: Key, remote?: string): void {
    const { electionTimer = 1000 } = this.options;
    const [file, local] = [this.file(node, key), this.raftAddress(node, key)];
    const schema = join(this.folder, node, 'share', `ovn-${key}.ovsschema`);
    const name = OVN_DATABASES.find((each) => each.key === key)?.name ?? '';
    execaSync(
      'ovsdb-tool',
      remote === undefined
        ? [`--election-timer=${electionTimer}`, 'create-cluster', file, schema, local]
        : ['join-cluster', file, name, local, this.raftAddress(remote, key)],
    );
  }

  /** Starts those of its servers that do not run. */
  async start(node: string): Promise<void> {
    await execa('sh', [join(this.folder, 'start')], { env: this.env(node) });
  }

  /** With `exit`, or else with the signal. */
  async stop(node: string, signal?: NodeJS.Signals, keys: Key[] = ['nb', 'sb']): Promise<void> {
    for (const key of keys) {
      const pid = this.pid(node, key);
      if (pid === 0) continue;
      if (signal) process.kill(pid, signal);
      else await this.appctl(node, key, 'exit');
      const stat = `/proc/${pid}/stat`;
      await vi.waitUntil(() => !existsSync(stat) || readFileSync(stat, 'utf8').includes(') Z'), 20_000);
      rmSync(join(this.folder, node, 'run', `ovn${key}_db.pid`), { force: true });
    }
  }

  async appctl(node: string, key: Key, ...words: string[]): Promise<string> {
    const socket = join(this.folder, node, 'run', `ovn${key}_db.ctl`);
    return (await execa('ovs-appctl', ['-T', '20', '-t', socket, ...words])).stdout;
  }

  /** ovn-nbctl or ovn-sbctl, as a client that lists every member. */
  async ctl(key: Key, ...words: string[]): Promise<string> {
    return (await execa(`ovn-${key}ctl`, ['--timeout=20', `--db=${this.remotes(key)}`, ...words])).stdout;
  }

  async awaitConnected(node: string): Promise<void> {
    for (const { key, name } of OVN_DATABASES)
      await execa('ovsdb-client', ['-t', '30', 'wait', `unix:${this.socket(node, key)}`, name, 'connected']);
  }

  async startSsh(node: string): Promise<void> {
    const settings = [
      ...[`ListenAddress=${this.address(node)}:${SSH_PORT}`, `HostKey=${this.folder}/key`, 'PidFile=none'],
      ...[`AuthorizedKeysFile=${this.folder}/key.pub`, 'StrictModes=no', 'UsePAM=no', 'MaxSessions=100'],
      // A HOME of its own keeps the account's rc files, and Baton's state, out of the way.
      `SetEnv=${Object.entries({ ...this.env(node), HOME: join(this.folder, node) })
        .map((pair) => pair.join('='))
        .join(' ')}`,
    ];
    if (userInfo().uid === 0) mkdirSync('/run/sshd', { recursive: true });
    const words = ['-D', '-e', '-f', '/dev/null', ...settings.flatMap((each) => ['-o', each])];
    const sshd = spawn('/usr/sbin/sshd', words, { stdio: ['ignore', 'ignore', 'pipe'] });
    this.sshds.set(node, sshd);
    let said = '';
    sshd.stderr.on('data', (data: Buffer) => (said = (said + data.toString()).slice(0, 1000)));
    await vi.waitFor(() => expect(said).toContain('Server listening'), 20_000);
  }

  /** No new login succeeds. Those that this process holds already stay. */
  stopSsh(node: string): void {
    this.sshds.get(node)?.kill('SIGKILL');
  }

  down(): void {
    for (const node of this.nodes) {
      this.stopSsh(node);
      for (const { key } of OVN_DATABASES) {
        const pid = this.pid(node, key);
        if (pid > 0 && existsSync(`/proc/${pid}`)) process.kill(pid, 'SIGKILL');
      }
    }
    vi.unstubAllEnvs();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  private prepare(): void {
    const { folder, options } = this;
    for (const node of this.nodes) {
      for (const name of ['run', 'data', 'log', 'etc', 'share'])
        mkdirSync(join(folder, node, name), { recursive: true });
      for (const { key } of OVN_DATABASES) {
        const name = `ovn-${key}.ovsschema`;
        copyFileSync(join(options.schemas ?? '/usr/share/ovn', name), join(folder, node, 'share', name));
      }
    }
    execaSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', join(folder, 'key')]);
    const client = [
      `Port ${SSH_PORT}`,
      `IdentityFile ${folder}/key`,
      'StrictHostKeyChecking no',
      'LogLevel ERROR',
    ];
    const quick = ['UserKnownHostsFile /dev/null', 'KexAlgorithms curve25519-sha256'];
    writeFileSync(join(folder, 'ssh_config'), [...client, ...quick].join('\n'));
    mkdirSync(join(folder, 'bin'));
    writeFileSync(join(folder, 'bin/ssh'), `#!/bin/sh\nexec /usr/bin/ssh -F ${folder}/ssh_config "$@"\n`, {
      mode: 0o755,
    });

    const keys = options.tls
      ? makeAuthority(join(folder, 'pki'), 'ca', '-days', '365').issue('member')
      : undefined;
    const tls = keys ? `-p ${keys.privateKey} -c ${keys.certificate} -C ${keys.caCertificate}` : '';
    const starts = OVN_DATABASES.map(
      ({ key }) => `base=$OVN_RUNDIR/ovn${key}_db
ovs-appctl -T 5 -t $base.ctl version >/dev/null 2>&1 ||
  ovsdb-server --detach --no-chdir -vconsole:off --log-file=$OVN_LOGDIR/ovsdb-server-${key}.log --pidfile=$base.pid \\
    --unixctl=$base.ctl --remote=punix:$base.sock --remote=ptcp:${PORTS[key].client}:$ADDRESS ${tls} $OVN_DBDIR/ovn${key}_db.db`,
    );
    writeFileSync(join(folder, 'start'), ['set -e', ...starts, ''].join('\n'));
  }
}
