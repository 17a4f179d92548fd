import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { vi } from 'vitest';
import { findOvn } from '../orchestrator/inspect/chassis/read';
import { RaftCluster } from './raft-cluster';

// A RAFT cluster of one member on loopback, with a real northd, and real ovn-controllers on OVS's dummy datapath. Each
// chassis has an sshd on an address of its own, which is its host name.

const NORTHD = '/usr/bin/ovn-northd';

export const HAS_CHASSIS = [NORTHD, '/usr/bin/ovn-controller', '/usr/bin/ovs-vsctl', '/usr/sbin/sshd'].every(
  existsSync,
);

export async function startSite(hosts: string[]) {
  const cluster = await RaftCluster.up({ members: 1 });
  const ownEnv = cluster.env.bind(cluster);
  cluster.env = (node) => ({ ...ownEnv(node), OVS_RUNDIR: ownEnv(node).OVN_RUNDIR! });
  const daemons = new Map<string, ChildProcess>();
  const sh = async (node: string, line: string) =>
    (await execa('sh', ['-ec', line], { env: cluster.env(node) })).stdout;
  const launch = (node: string, name: string, program: string, ...words: string[]) =>
    daemons.set(
      `${node} ${name}`,
      spawn(program, ['--pidfile', ...words], { env: cluster.env(node), stdio: 'ignore' }),
    );

  async function kill(node: string, name: string) {
    const child = daemons.get(`${node} ${name}`);
    daemons.delete(`${node} ${name}`);
    if (child?.exitCode === null && child.kill('SIGKILL')) await once(child, 'exit');
  }

  /** With `pointRelease`, it is the same program under the next number. */
  async function startNorthd({ pointRelease = false } = {}) {
    await kill('n1', 'northd');
    const version = (await sh('n1', `${NORTHD} --version`)).split(/\s/)[1]!;
    const next = version.replace(/\d$/, (digit) => String((Number(digit) + 1) % 10));
    const copy = join(cluster.folder, 'ovn-northd');
    if (pointRelease)
      writeFileSync(copy, readFileSync(NORTHD, 'latin1').replaceAll(version, next), {
        encoding: 'latin1',
        mode: 0o755,
      });
    const remotes = [`--ovnnb-db=${cluster.remotes('nb')}`, `--ovnsb-db=${cluster.remotes('sb')}`];
    launch('n1', 'northd', pointRelease ? copy : NORTHD, ...remotes);
    await vi.waitFor(async () => {
      const said = await cluster.ctl('sb', 'get', 'SB_Global', '.', 'options:northd_internal_version');
      if (!said.includes(pointRelease ? next : version)) throw new Error(`northd is ${said}`);
    }, 30_000);
  }

  async function startHost(node: string) {
    const run = cluster.env(node).OVS_RUNDIR!;
    mkdirSync(run, { recursive: true });
    await sh(node, `ovsdb-tool create ${run}/conf.db /usr/share/openvswitch/vswitch.ovsschema`);
    launch(node, 'ovsdb', 'ovsdb-server', `--remote=punix:${run}/db.sock`, `${run}/conf.db`);
    const address = cluster.address(node);
    const ids = [
      `system-id=chassis-${node}`,
      `hostname=${address}`,
      `ovn-encap-ip=${address}`,
      'ovn-encap-type=geneve',
    ];
    const settings = [...ids, `ovn-remote=${cluster.remotes('sb')}`].map((id) => `external_ids:${id}`);
    await sh(
      node,
      `ovs-vsctl --retry --timeout=30 --no-wait init -- set Open_vSwitch . ${settings.join(' ')}`,
    );
    launch(
      node,
      'vswitchd',
      'ovs-vswitchd',
      '--enable-dummy=override',
      '--disable-system',
      '--disable-system-route',
    );
    launch(node, 'controller', 'ovn-controller');
    await cluster.startSsh(node);
    await cluster.ctl('sb', 'wait-until', 'Chassis_Private', `chassis-${node}`);
  }

  function down() {
    for (const child of daemons.values()) child.kill('SIGKILL');
    for (const node of hosts) cluster.stopSsh(node);
    cluster.down();
  }

  try {
    await startNorthd();
    await Promise.all(hosts.map(startHost));
  } catch (error) {
    down();
    throw error;
  }
  const backend = cluster.enter('n1');
  const look = async () => findOvn(backend, await backend.observe())!;
  return { cluster, backend, look, sh, kill, startNorthd, down };
}

export type Site = Awaited<ReturnType<typeof startSite>>;
