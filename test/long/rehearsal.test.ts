import { expect, test } from 'vitest';
import { isServed } from '../../orchestrator/demo/checks';
import { chooseReleases } from '../../orchestrator/demo/releases';
import { RELEASES } from '../../orchestrator/lab/layout';
import { parseSchema } from '../../schemas/ovsdb-schema';
import { Rehearsal } from '../../schemas/rehearsal';
import {
  backupsOf,
  converged,
  deploy,
  eventually,
  expectNoFailedAction,
  labForTest,
  RESOURCE,
  servingWithout,
  sh,
} from '../cluster/steps';

const { from, to } = chooseReleases({});

function withoutVxlan(file) {
  const json = JSON.parse(file.text);
  json.tables.Encap.columns.type.type.key.enum = ['set', ['geneve']];
  const text = JSON.stringify({ ...json, cksum: undefined, version: '99.0.0' });
  return { ...file, text, schema: parseSchema(text) };
}

test("a rehearsal copies from its own file or from a peer, and reads another member's schemas", async () => {
  const lab = await labForTest();
  const first = await deploy(lab);
  const { master } = first;
  const [b, c] = backupsOf(first) as [string, string];
  const run = (node, line) => lab.exec(node, ['sh', '-c', line], { reject: false });
  const rehearse = async (node, line) => {
    const { stdout, stderr, exitCode } = await run(node, `${line} --json`);
    expect(stderr).toBe('');
    const rehearsal = Rehearsal.parse(JSON.parse(stdout));
    return { ...rehearsal, exitCode, sb: rehearsal.databases[1]! };
  };
  await sh(lab, 'hub', `ovn-sbctl --db=tcp:${lab.vip}:6642 --timeout=20 chassis-add one vxlan 198.51.100.1`);
  const installNarrow = lab.stageRelease('narrow', { nb: from.nb, sb: withoutVxlan(from.sb) });
  lab.stageRelease('next', to);
  const blocked = { blockers: [{ table: 'Encap', rule: 'enum', row: { ip: '198.51.100.1' } }] };

  expect(await rehearse(b, 'baton schema rehearse')).toMatchObject({
    exitCode: 0,
    identical: true,
    promoteTimeoutMilliseconds: 120_000,
  });
  expect(await rehearse(master, `cat ${RELEASES}/next/*.ovsschema | baton schema rehearse -`)).toMatchObject({
    exitCode: 0,
    identical: false,
    sb: { source: { node: master, through: 'file' } },
  });

  // The package is replaced under a running member, whose server still offers the old schema.
  await sh(lab, b, installNarrow);
  await eventually(async () => {
    const { exitCode, stderr } = await run(c, `baton schema rehearse --node ${b}`);
    expect([exitCode, stderr]).toEqual([3, expect.stringContaining('[package-replaced]')]);
  });

  await sh(lab, b, `pcs node standby ${b}`);
  await servingWithout(lab, b);
  expect(await rehearse(b, 'baton schema rehearse')).toMatchObject({
    exitCode: 3,
    problems: [{ code: 'conversion-blocked' }],
    sb: { source: { node: c, through: 'peer-listener' }, ...blocked },
  });

  await sh(lab, b, `pcs node unstandby ${b}`);
  await converged(lab);
  await sh(lab, c, `pcs resource update ${RESOURCE} op promote interval=0s timeout=300s`);
  expect(await rehearse(c, `baton schema rehearse --node ${b}`)).toMatchObject({
    exitCode: 3,
    promoteTimeoutMilliseconds: 300_000,
    sb: { to: { version: '99.0.0' }, source: { node: c, through: 'file' }, ...blocked },
  });

  // The hub is outside the cluster.
  expect(await rehearse('hub', `baton schema rehearse --via ${c} ${RELEASES}/narrow`)).toMatchObject({
    exitCode: 3,
    sb: blocked,
  });
  expect(await rehearse('hub', `baton schema rehearse --via ${c} --node ${master}`)).toMatchObject({
    exitCode: 0,
    identical: true,
  });
  expect((await run('hub', `baton schema rehearse --via ${c} --node nowhere`)).exitCode).toBe(2);

  for (const node of lab.nodes)
    expect(await sh(lab, node, 'ls /var/tmp /tmp')).not.toContain('baton-rehearsal');
  expect((await converged(lab)).master).toBe(master);
  expect(await isServed(lab, from)).toBe(true);
  await expectNoFailedAction(lab);
});
