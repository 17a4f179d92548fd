import {
  cpSync,
  existsSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { setUpStock } from '../../orchestrator/demo/stock';
import { Lab } from '../../orchestrator/lab/lab';
import { startLedger } from '../../orchestrator/lab/ledger/ledger';
import { findShippedFolder } from '../../orchestrator/core/shipped';
import { killProcess } from '../../orchestrator/lab/process-id';
import { findRecord, listRecords, recordFile } from '../../orchestrator/lab/registry';

const SOON = { timeout: 60_000, interval: 100 };
const scratch = mkdtempSync(join(tmpdir(), 'lab-test-'));
afterAll(() => rmSync(scratch, { recursive: true }));

// The command runs from a copy, as it does once installed: away from the checkout and its node_modules.
cpSync(findShippedFolder(), join(scratch, 'dist'), { recursive: true });
const baton = (words: string[], input = '') =>
  execa(process.execPath, [join(scratch, 'dist/baton.cjs'), ...words], {
    cwd: scratch,
    reject: false,
    input,
  });

/** Each is held open, so that the kernel does not give its number to another namespace. */
function findNamespaces(lab: Lab, machines = ['hub', ...lab.nodes]) {
  return machines
    .filter((machine) => lab.isOn(machine))
    .map((machine) => readlinkSync(`/proc/self/fd/${openSync(`${lab.locate(machine)}/ns/pid`, 'r')}`));
}

function findProcesses(namespaces: string[]) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return /^\d+$/.test(pid) && namespaces.includes(readlinkSync(`/proc/${pid}/ns/pid`));
    } catch {
      return false;
    }
  });
}

async function describeHost() {
  const folders = [
    ...[
      '/etc/corosync',
      '/etc/ssh',
      '/etc/hosts',
      '/etc/passwd',
      '/etc/sudoers',
      '/root/.ssh',
      '/usr/share/ovn',
    ],
    ...['/var/lib/pacemaker', '/var/lib/corosync', '/var/lib/ovn', '/var/log/pacemaker', '/var/log/ovn'],
    ...['/usr/lib/ocf', '/usr/local/bin', '/usr/bin/systemctl'],
  ].filter((path) => existsSync(path));
  return {
    files: (await execa('find', [...folders, '-printf', '%p %s %C@\n'])).stdout,
    links: (await execa('ip', ['-brief', 'address'])).stdout,
    mounts: readFileSync('/proc/self/mounts', 'utf8'),
    name: readFileSync('/proc/sys/kernel/hostname', 'utf8'),
  };
}

describe('a lab of three nodes', () => {
  let lab: Lab;
  let hostBefore: unknown;
  const output = async (machine: string, ...argv: string[]) => (await lab.exec(machine, argv)).stdout;
  const online = async () => /Online: \[ (.*) \]/.exec(await output('n1', 'crm_mon', '-1'))?.[1];

  beforeAll(async () => {
    hostBefore = await describeHost();
    lab = await Lab.up();
  });
  afterAll(() => lab.down());

  test('has every node online, with fencing on and the agent installed', async () => {
    expect(await online()).toBe('n1 n2 n3');
    expect(await output('n2', 'crm_attribute', '--query', '--quiet', '--name=stonith-enabled')).toBe('true');
    expect(await output('n3', 'crm_resource', '--list-agents=ocf:baton')).toContain('ovndb-servers');
  });

  test('lets root and the operator ssh by name, and sudo finds baton', async () => {
    expect(await output('n1', 'ssh', 'n2', 'uname -n')).toBe('n2');
    const asOperator = ['sudo', '-u', 'operator', 'ssh', 'n3', 'id -un && sudo -n baton --version'];
    expect(await output('n2', ...asOperator)).toMatch(/^operator\n\d+\.\d+\.\d+$/);
  });

  test('gives each node its own files, a clean environment and no way out', async () => {
    await lab.exec('n1', [
      'touch',
      ...['/etc', '/var', '/usr', '/run', '/tmp', '/root'].map((top) => `${top}/of-n1`),
    ]);
    const find = [
      'find',
      '/',
      '-maxdepth',
      '2',
      '-path',
      '/proc',
      '-prune',
      '-o',
      '-name',
      'of-n1',
      '-print',
    ];
    expect((await output('n1', ...find)).split('\n')).toHaveLength(6);
    for (const other of ['n2', 'hub']) expect(await output(other, ...find)).toBe('');
    expect((await output('n1', 'env')).match(/^\w+/gm)).toEqual(['PATH', 'HOME', 'USER', 'LOGNAME', 'LANG']);
    for (const machine of ['n1', 'hub']) {
      expect(await output(machine, 'ip', 'route')).toMatch(/^192\.0\.2\.0\/24 dev [^\n]*$/);
    }
  });

  test("hides the host's keys and databases", async () => {
    const secrets = [
      '/etc/ssh/ssh_host_*',
      '/var/lib/ovn/*',
      '/etc/corosync/*',
      '/etc/corosync/*/*',
      '/root/.ssh/id_*',
    ];
    expect(await output('n1', 'bash', '-O', 'nullglob', '-c', `echo ${secrets.join(' ')}`)).toBe(
      '/etc/ssh/ssh_host_ed25519_key /etc/corosync/corosync.conf /etc/corosync/uidgid.d /root/.ssh/id_ed25519',
    );
    expect(await output('n1', 'cat', '/root/.ssh/authorized_keys')).toMatch(/^ssh-ed25519 \S+ baton-lab$/);
  });

  test('ends a command that timed out, with its children, and reaps orphans', async () => {
    const result = await lab.exec('n1', ['sh', '-c', 'sleep 987 & sleep 987'], {
      timeout: 500,
      reject: false,
    });
    expect(result.timedOut).toBe(true);
    await expect.poll(() => output('n1', 'ps', '-eo', 'args'), SOON).not.toMatch(/sleep 987|\[sleep\]/);
    await expect(lab.exec('n1', ['sh', '-c', 'echo why >&2; exit 5'])).rejects.toThrow(/failed \(5\)\nwhy/);
  });

  test('stops and starts the cluster on a node, by itself and through pcs', async () => {
    await lab.stopCluster('n3');
    await expect.poll(online, SOON).toBe('n1 n2');
    await lab.exec('n3', ['pcs', 'cluster', 'start']);
    await expect.poll(online, SOON).toBe('n1 n2 n3');
    await lab.exec('n2', ['pcs', 'cluster', 'stop']);
    await expect.poll(online, SOON).toBe('n1 n3');
    await lab.startCluster('n2');
    expect(await online()).toBe('n1 n2 n3');
  });

  test('fencing really powers a node off; its disk stays and its memory does not', async () => {
    await lab.exec('n3', ['touch', '/var/kept', '/run/forgotten']);
    const namespace = findNamespaces(lab, ['n3']);
    expect(findProcesses(namespace).length).toBeGreaterThan(8);

    await lab.exec('n1', ['pcs', 'stonith', 'fence', 'n3', '--off']);
    expect(findProcesses(namespace)).toEqual([]);
    const status = await lab.exec('n1', ['fence_baton_lab', '-o', 'status', '-n', 'n3'], { reject: false });
    expect(status).toMatchObject({ exitCode: 2, stdout: 'Status: OFF' });
    await expect(lab.exec('n3', ['true'])).rejects.toThrow('n3 is powered off');
    await lab.saveLogs(join(scratch, 'logs'));
    expect(readFileSync(join(scratch, 'logs/n3/pacemaker/pacemaker.log'), 'utf8')).toContain(
      'pacemaker-controld',
    );

    await lab.powerOn('n3');
    expect(await output('n3', 'ls', '/var', '/run')).toContain('kept');
    expect(await output('n3', 'ls', '/var', '/run')).not.toContain('forgotten');
  });

  test('a second lab, started by hand, lives beside it and outlives its command', async () => {
    const name = ['--name', `test-${process.pid}`];
    onTestFinished(async () => {
      await baton(['lab', 'down', ...name]);
    });
    expect(await baton(['lab', 'up', ...name, '--nodes', '2'])).toMatchObject({ exitCode: 0 });
    expect(await baton(['lab', 'up', ...name])).toMatchObject({
      exitCode: 3,
      stderr: expect.stringContaining('already up'),
    });

    expect((await baton(['lab', 'exec', ...name, 'n1', 'crm_mon', '-1'])).stdout).toContain(
      'Online: [ n1 n2 ]',
    );
    const passed = await baton(
      ['lab', 'exec', ...name, 'n2', 'sh', '-c', 'cat; echo "$0" >&2; exit 7', '--help'],
      'in',
    );
    expect(passed).toMatchObject({ exitCode: 7, stdout: 'in', stderr: '--help' });
    expect(await baton(['lab', 'exec', ...name, 'n3', 'true'])).toMatchObject({ exitCode: 2 });

    const namespaces = findNamespaces(Lab.attach(`test-${process.pid}`));
    expect(await baton(['lab', 'down', ...name])).toMatchObject({ exitCode: 0 });
    expect(findProcesses(namespaces)).toEqual([]);
    expect(await online()).toBe('n1 n2 n3');
  });

  test('the ledger finds no loss on a healthy stock cluster, and finds the loss after cut replication', async () => {
    await setUpStock(lab);
    const healthy = await startLedger(lab);
    await healthy.progress(90);
    const { master = '', ...first } = await healthy.finish();
    expect(first).toMatchObject({ lost: 0, members: { equal: true } });
    expect(first.acknowledged).toBeGreaterThan(180);

    const ledger = await startLedger(lab);
    await ledger.progress(80);
    const cut = `table ip cut { chain out { type filter hook output priority 0; ip saddr ${lab.vip} ip daddr != ${lab.address('hub')} tcp sport { 6641, 6642 } drop; }; }`;
    await lab.exec(master, ['nft', '-f', '-'], { input: cut });
    await ledger.progress(30);
    await lab.powerOff(master);
    await ledger.progress(30, 120_000);
    const report = await ledger.finish({ drainMs: 0 });

    expect(report.master).not.toBe(master);
    for (const { losses } of report.databases) {
      expect(Math.min(losses.insert, losses.update, losses.delete)).toBeGreaterThan(0);
      expect(losses.insert + losses.update + losses.delete).toBeGreaterThanOrEqual(29);
    }
    expect(report.lost).toBeLessThan(report.acknowledged / 2);
    expect(report.longestPauseMs).toBeGreaterThan(3000);
    // Nothing but the cluster's own fencing turns the node on again.
    await expect.poll(() => lab.isOn(master), SOON).toBe(true);
  });

  test('goes down whole, and has not touched the host', async () => {
    const namespaces = findNamespaces(lab);
    await lab.down();
    expect(findProcesses(namespaces)).toEqual([]);
    expect(existsSync(recordFile(lab.name))).toBe(false);
    expect(await describeHost()).toEqual(hostBefore);
  });
});

describe('a run that is cut short', () => {
  async function startDemo() {
    const demo = baton(['demo']);
    onTestFinished(() => void demo.kill());
    const findName = () => listRecords().find(({ creator, hub }) => creator.pid === demo.pid && hub)?.name;
    await expect.poll(findName, SOON).toBeDefined();
    const lab = Lab.attach(findName()!);
    await expect.poll(() => lab.nodes.every((node) => lab.isOn(node)), SOON).toBe(true);
    await expect
      .poll(async () => (await lab.exec('n1', ['crm_mon', '-1'], { reject: false })).exitCode, SOON)
      .toBe(0);
    return { demo, name: lab.name, namespaces: findNamespaces(lab) };
  }

  test('by Ctrl-C leaves nothing', async () => {
    const { demo, name, namespaces } = await startDemo();
    demo.kill('SIGINT');
    expect(await demo).toMatchObject({ signal: 'SIGINT', stderr: '' });
    expect(findProcesses(namespaces)).toEqual([]);
    expect(findRecord(name)).toBeUndefined();
  });

  test('by SIGKILL takes its lab with it', async () => {
    const { demo, name, namespaces } = await startDemo();
    demo.kill('SIGKILL');
    await expect.poll(() => findRecord(name), SOON).toBeUndefined();
    expect(findProcesses(namespaces)).toEqual([]);
  });

  test('by SIGKILL, with its keeper killed and its hub frozen, is swept up by the next command', async () => {
    const { demo, name, namespaces } = await startDemo();
    const { hub, keeper } = findRecord(name)!;
    process.kill(hub!.pid, 'SIGSTOP');
    killProcess(keeper);
    demo.kill('SIGKILL');
    await demo;
    expect((await baton(['lab', 'down', '--name', `test-${process.pid}`])).exitCode).toBe(0);
    expect(findRecord(name)).toBeUndefined();
    await expect.poll(() => findProcesses(namespaces), SOON).toEqual([]);
  });
});
