// The mends that need a running cluster, each run as printed. Those for which a CIB file will do are in
// test/orchestrator/inspect/status/mends.test.ts.
import { expect, test } from 'vitest';
import { deriveRelease } from '../../orchestrator/demo/releases';
import { joinWords } from '../../orchestrator/core/decide/shell-words';
import type { Lab } from '../../orchestrator/lab/lab';
import { Status } from '../../schemas/status';
import { backupsOf, CLONE, converged, eventually, RESOURCE, servingWithout, sh } from '../cluster/steps';
import { becomes, cutReplication, mend as mendCut, signal } from '../faults/tools';
import { loseOnlyHolder } from '../long/recovering';
import { shippedRelease } from './apt';
import { deployedServers, onAll } from './servers';

/** The same program with another version in it, put in place as a package would. */
const NEW_NORTHD = "sed -i 's/23\\.03\\.1/23.03.9/g' /usr/bin/ovn-northd";

async function listFindings(lab: Lab, on: string) {
  const { stdout } = await lab.exec(on, ['baton', 'status', '--json'], { reject: false });
  const { problems, notes } = Status.parse(JSON.parse(stdout));
  return [...problems, ...notes];
}

/** Waits for a finding whose sentence matches. */
const find = (lab: Lab, on: string, code: string, why = /./) =>
  eventually(async () => {
    const findings = await listFindings(lab, on);
    const found = findings.find((finding) => finding.code === code && why.test(finding.why));
    expect(found?.mend, JSON.stringify(findings)).toEqual(expect.any(String));
    return found!.mend!;
  });

/** At a terminal, where the operator says yes. */
const type = (lab: Lab, on: string, line: string) =>
  sh(lab, on, `echo y | ${joinWords(['script', '--quiet', '--return', '--command', line, '/dev/null'])}`);

async function expectAllWell(lab: Lab) {
  await eventually(async () => expect(await listFindings(lab, 'n1')).toEqual([]));
  return converged(lab);
}

async function expectMended(lab: Lab, on: string, code: string, why?: RegExp) {
  await type(lab, on, await find(lab, on, code, why));
  return expectAllWell(lab);
}

/** For what no command can clear. */
async function expectAnswer(lab: Lab, on: string, code: string, cause: RegExp) {
  const { stdout, stderr } = await lab.exec(on, ['sh', '-c', await find(lab, on, code)], { reject: false });
  expect(stdout + stderr).toMatch(cause);
  expect((stdout + stderr).split('\n').length).toBeLessThanOrEqual(12);
}

/** The command that a refusal ends with. */
async function askRefused(lab: Lab, on: string, line: string) {
  const { exitCode, stderr } = await lab.exec(on, ['sh', '-c', line], { reject: false });
  expect({ exitCode, stderr }).toEqual({ exitCode: 3, stderr: expect.stringContaining('run: ') });
  return /run: (.*?)(?: \[[a-z-]+\])?$/m.exec(stderr)![1]!;
}

test('what is wrong with nodes and members is mended, or named in a few lines', async () => {
  const { lab, master } = await deployedServers();
  const [near, far] = backupsOf(await expectAllWell(lab)) as [string, string];
  await onAll(lab, 'systemctl stop pcsd');

  await lab.stopCluster(far);
  await find(lab, near, 'offline');
  await type(lab, near, await askRefused(lab, near, `baton member reseed ${far} --yes`));
  await expectAllWell(lab);

  await signal(lab, far, 'sb', 'KILL');
  await find(lab, near, 'failed-action', /the Southbound server died/);
  await becomes(lab, far, { sync: 'in-sync' });
  await expectMended(lab, near, 'failed-action');

  await cutReplication(lab, far);
  for (const code of ['detached', 'source-unreachable'])
    await expectAnswer(lab, near, code, new RegExp(`source-unreachable: the master, ${master}`));
  await mendCut(lab, far);

  const schema = '/usr/share/ovn/ovn-sb.ovsschema';
  await sh(lab, far, `mv ${schema} /var/tmp`);
  await expectAnswer(lab, near, 'no-installed-schema', /ovn-sb\.ovsschema/);
  await sh(lab, far, `mv /var/tmp/ovn-sb.ovsschema ${schema}`);
  await expectAllWell(lab);

  await lab.stopCluster(far);
  await sh(lab, far, 'mount -t tmpfs -o size=16m small /var/lib/ovn');
  await expectMended(lab, near, 'offline');
  await sh(lab, far, 'head -c 17M /dev/zero >/var/lib/ovn/filler || :');
  await expectAnswer(lab, near, 'disk-full', /100%[^]*\/var\/lib\/ovn\/filler/);
  await sh(lab, far, 'rm /var/lib/ovn/filler');
  await expectAllWell(lab);

  const keepOut = `<rsc_location id="baton-keep-out-${RESOURCE}-${far}" rsc="${CLONE}" node="${far}" score="-INFINITY"/>`;
  await sh(lab, near, `cibadmin --create --scope constraints --xml-text '${keepOut}'`);
  await expectMended(lab, near, 'kept-out');

  await sh(lab, near, `baton switchover --to ${master} --hold mine --yes; pcs node standby ${master} --wait`);
  await type(lab, near, await find(lab, near, 'claim-unmet'));
  const { master: successor } = await expectMended(lab, near, 'standby');

  await type(lab, near, await askRefused(lab, near, `baton member reseed ${successor} --yes`));
  expect((await expectAllWell(lab)).master).not.toBe(successor);

  for (const node of [far, master]) await lab.stopCluster(node);
  await becomes(lab, far, { role: 'offline' });
  await becomes(lab, master, { role: 'offline' });
  await expectMended(lab, near, 'no-quorum');

  await sh(lab, 'n1', 'pcs property set stonith-action=off');
  const { master: holder } = await converged(lab);
  const others = lab.nodes.filter((node) => node !== holder);
  await loseOnlyHolder(lab, holder, others);
  await type(lab, others[0]!, await askRefused(lab, others[0]!, `baton salvage ${others[0]}`));
  await servingWithout(lab, holder);
});

test('packages that were upgraded by hand are reported as that, and mended', async () => {
  const { lab } = await deployedServers();
  const outside = /outside baton update/;
  const first = deriveRelease(shippedRelease());
  const install = lab.stageRelease('first', first);
  const [backup] = backupsOf(await converged(lab));

  await sh(lab, backup, install);
  const mend = await find(lab, 'n1', 'schema-pending', outside);
  await sh(lab, 'n1', 'baton status');
  await type(lab, 'n1', mend.replace('COMMAND', joinWords([install])));
  await expectAllWell(lab);

  await onAll(lab, lab.stageRelease('second', deriveRelease(first)));
  await eventually(async () =>
    expect(await find(lab, 'n1', 'schema-skew', outside)).not.toContain('COMMAND'),
  );
  await expectMended(lab, 'n1', 'schema-skew');

  await lab.exec('n1', ['baton', 'update', '--run', 'test -e /var/tmp/ready', '--yes'], { reject: false });
  await onAll(lab, 'touch /var/tmp/ready');
  await expectMended(lab, 'n1', 'update-stopped');

  await onAll(lab, NEW_NORTHD);
  await expectMended(lab, 'n1', 'restart-pending', outside);
});
