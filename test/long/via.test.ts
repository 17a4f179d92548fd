import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { buildSync } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { chooseReleases } from '../../orchestrator/demo/releases';
import type { Lab } from '../../orchestrator/lab/lab';
import { HUB, OPERATOR } from '../../orchestrator/lab/layout';
import {
  backupsOf,
  converged,
  deploy,
  eventually,
  expectNothingLost,
  expectRelease,
  labForTest,
  ledgerForTest,
  sh,
} from '../cluster/steps';

const baton = (lab: Lab, ...args: string[]) => lab.exec(HUB, ['baton', ...args], { reject: false });

/** In the hub's own mount namespace. */
const hideTools = (lab: Lab) =>
  sh(
    lab,
    HUB,
    'cd /usr/sbin; for tool in cibadmin crm_* attrd_updater; do mount --bind /dev/null $tool; done',
  );

const expectNothingLeft = (lab: Lab) =>
  eventually(async () =>
    expect(await sh(lab, HUB, 'ls /tmp | grep baton-ssh || pgrep -ax -r S,R ssh || :')).toBe(''),
  );

/** A node has its own PID namespace, and one such daemon. */
const signalCib = (lab: Lab, node: string, name: string) =>
  sh(lab, node, `kill -${name} "$(pgrep -x pacemaker-based)"`);

async function startDriver(lab: Lab) {
  const entryPoints = [join(import.meta.dirname, 'via-driver.ts')];
  const { outputFiles } = buildSync({ entryPoints, bundle: true, platform: 'node', write: false });
  await lab.exec(HUB, ['sh', '-c', 'cat > /run/driver.cjs'], { input: outputFiles[0]!.text });
  const input = new PassThrough();
  let hear: (answer: Record<string, unknown>) => void;
  const onLine = (line: string) => (line.startsWith('{') ? hear(JSON.parse(line)) : undefined);
  const running = lab.exec(HUB, ['node', '/run/driver.cjs'], {
    input,
    onLine,
    reject: false,
    timeout: 540_000,
  });
  onTestFinished(() => void input.end());
  return {
    call: (...words: unknown[]) =>
      new Promise<Record<string, unknown>>((resolve, reject) => {
        hear = resolve;
        running.then(({ stderr }) => reject(new Error(`the driver ended: ${stderr}`)), reject);
        input.write(`${JSON.stringify(words)}\n`);
      }),
    end: () => (input.end(), running),
  };
}

test('a machine without Pacemaker watches and updates the cluster, by its baton.yaml', async () => {
  const lab = await labForTest();
  const [gateway = ''] = backupsOf(await deploy(lab));
  await hideTools(lab);
  expect((await baton(lab, 'status')).exitCode).toBe(1);

  await sh(lab, gateway, 'echo "echo Welcome; echo Beware >&2" > /root/.bashrc');
  const shown = await baton(lab, 'status', '--json', '--via', gateway);
  expect(shown.stderr).toBe('');
  expect(JSON.parse(shown.stdout)).toMatchObject({ converged: true });
  await sh(lab, gateway, 'rm /root/.bashrc');

  expect(await baton(lab, 'status', '--via', `${OPERATOR}@${gateway}`)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(`cannot reach Pacemaker on ${gateway}`),
  });
  expect(await baton(lab, 'status', '--via', gateway, '--ssh-user', 'no-such-user')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/cannot log in to n\d .*Permission denied/),
  });

  const { to } = chooseReleases({});
  const ledger = await ledgerForTest(lab);
  const input = `via: ${gateway}\nssh-user: ${OPERATOR}\nsudo: yes\nupdate:\n    log-dir: /var/log/outside\n`;
  await lab.exec(HUB, ['sh', '-c', 'mkdir -p /etc/baton; cat > /etc/baton/baton.yaml'], { input });
  const updated = await baton(lab, 'update', '--run', lab.stageRelease('next', to), '--yes');
  expect(updated.exitCode, updated.stderr).toBe(0);
  expect(await sh(lab, HUB, 'ls /var/log/outside')).toContain('n1.log');
  await expectRelease(lab, to);
  await expectNothingLost(ledger);

  const [backup = ''] = backupsOf(await converged(lab));
  expect(await baton(lab, 'member', 'reseed', backup, '--yes')).toMatchObject({ exitCode: 0 });
  const { events } = JSON.parse((await baton(lab, 'history', '--json')).stdout);
  for (const what of ['baton update', 'baton member reseed'])
    expect(events).toContainEqual(expect.objectContaining({ what, who: 'root@hub', node: gateway }));
  await expectNothingLeft(lab);

  const { call, end } = await startDriver(lab);
  await call('via', gateway);
  await call('read');
  expect(await sh(lab, HUB, 'stat -c %a /tmp/baton-ssh-*')).toBe('700');
  const dying = expect(call('die')).rejects.toThrow('the driver ended');
  await end();
  await dying;
  await expectNothingLeft(lab);
});

test('a gateway that is lost between two calls, or during one, is replaced', async () => {
  const lab = await labForTest();
  await hideTools(lab);
  const { call, end } = await startDriver(lab);

  await call('via', lab.address('n1'));
  const words = ['$(id)', "it's; a", '', '-n', '*\n"'];
  expect((await call('run', 'printf', ['[%s]', ...words])).value).toBe(
    words.map((word) => `[${word}]`).join(''),
  );
  expect((await call('run', 'cat', [], { input: 'é\0<&>' })).value).toBe('é\0<&>');
  expect(await call('run', 'sh', ['-c', 'echo said; exit 7'])).toMatchObject({ exitCode: 7, stdout: 'said' });
  expect((await call('run', 'sleep', ['600'], { timeout: 1000 })).error).toContain('did not answer');
  await eventually(async () => expect(await sh(lab, 'n1', 'pgrep -f "^sleep 600" || :')).toBe(''));
  const findLogin = async () => (await call('run', 'printenv', ['SSH_CONNECTION'])).value;
  const login = await findLogin();
  expect(login).toContain(lab.address(HUB));
  expect(await findLogin()).toBe(login);

  // It is known by an address, and avoided by its name.
  expect(await call('avoid', 'n3')).toEqual({ gateway: lab.address('n1') });
  expect(await call('avoid', 'n1')).toEqual({ gateway: 'n2' });

  // Pacemaker stops.
  await lab.stopCluster('n2');
  expect(await call('read')).toEqual({ gateway: 'n3' });
  await lab.startCluster('n2');

  // The power is cut, and the connection hangs.
  await call('read');
  await lab.powerOff('n3');
  expect(await call('read')).toEqual({ gateway: 'n2' });
  await eventually(async () => expect(await sh(lab, 'n1', 'crm_mon -1')).toContain('Online: [ n1 n2 n3 ]'));
  await sh(lab, 'n1', 'crm_resource --wait');

  // A patch is applied, and its answer is lost.
  await call('read');
  await signalCib(lab, 'n2', 'STOP');
  const patching = call('patch', 'unanswered');
  await eventually(() => sh(lab, 'n2', 'pgrep -x cibadmin'));
  await lab.exec('n2', ['nft', '-f', '-'], {
    input: 'table inet mute { chain out { type filter hook output priority 0; tcp sport 22 drop; }; }\n',
  });
  await signalCib(lab, 'n2', 'CONT');
  const patched = await patching;
  expect(patched.value, JSON.stringify(patched)).toBe(false);
  expect(await sh(lab, 'n1', `cibadmin --query | grep -c 'id="unanswered"'`)).toBe('1');

  // No node is left that can be reached and has quorum.
  await call('read');
  await lab.stopCluster('n3');
  await lab.stopCluster('n1');
  const { error } = await call('patch', 'stranded');
  expect(error).toMatch(/no node with quorum can take over.*cibadmin may have taken effect/);

  expect(await end()).toMatchObject({ exitCode: 0 });
  await expectNothingLeft(lab);
});
