import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { PASS_HOLD, scriptHold, scriptRelease } from '../../../../orchestrator/backends/raft/hold';
import { makeScratch } from '../../../packages/steps';

const OVN_CTL = '/usr/share/ovn/scripts/ovn-ctl';

/** A cluster of one real server, which the real ovn-ctl runs, with a newer schema installed than it was founded on. */
async function setUp() {
  const folder = makeScratch(() => undefined);
  const places = { programs: join(folder, 'sbin'), hooks: join(folder, 'hooks') };
  mkdirSync(places.hooks);
  const [schema, socket, control] = ['nb.ovsschema', 'ovnnb_db.sock', 'ovnnb_db.ctl'].map((name) =>
    join(folder, name),
  ) as [string, string, string];
  const folders = ['OVN_RUNDIR', 'OVN_LOGDIR', 'OVN_DBDIR', 'OVN_SYSCONFDIR'].map((name) => [name, folder]);
  const env = { ...Object.fromEntries(folders), PATH: `${places.programs}:${process.env.PATH}` };
  const sh = (input: string) => execa('sh', { input, env, reject: false });
  onTestFinished(async () => {
    await sh(`${OVN_CTL} stop_nb_ovsdb; rm -r ${folder}`);
  });

  copyFileSync('/usr/share/ovn/ovn-nb.ovsschema', schema);
  await sh(`ovsdb-tool create-cluster ${folder}/ovnnb_db.db ${schema} unix:${folder}/raft`);
  const { version: old, ...rest } = JSON.parse(readFileSync(schema, 'utf8'));
  writeFileSync(schema, JSON.stringify({ ...rest, version: '99.0.0', cksum: undefined }));
  const ctl = (verb: string) =>
    `${OVN_CTL} ${verb} --db-nb-cluster-local-addr=127.0.0.1 --db-nb-schema=${schema}`;
  const live = async () => (await sh(`ovsdb-client get-schema-version unix:${socket} OVN_Northbound`)).stdout;
  const hold = (oldFormat = false) => sh(scriptHold(['OVN_Northbound'], oldFormat, places));
  const convert = `ovsdb-client convert unix:${socket} ${schema}`;
  return { folder, places, control, old, sh, ctl, live, hold, convert };
}

describe.skipIf(!existsSync(OVN_CTL))('with the real ovn-ctl', () => {
  test('a start converts nothing under the hold, and does once it is released', async () => {
    const { places, old, sh, ctl, live, hold, convert } = await setUp();
    for (const time of ['first', 'again']) expect(await hold(), time).toMatchObject({ exitCode: 0 });
    const held = { stderr: expect.stringContaining('holds the conversion back') };
    expect(await sh(ctl('start_nb_ovsdb'))).toMatchObject({ exitCode: 0, ...held });
    expect(await sh(convert)).toMatchObject({ exitCode: 1, ...held });
    expect(await live()).toBe(old);

    expect(await sh(scriptRelease([], places))).toMatchObject({ exitCode: 0 });
    expect([...readdirSync(places.programs), ...readdirSync(places.hooks)]).toEqual([]);
    await sh(ctl('restart_nb_ovsdb'));
    expect(await live()).toBe('99.0.0');
  });

  test("a release waits until a unit's ovn-ctl is past its conversion, and Baton's own gets through", async () => {
    const { folder, places, old, sh, ctl, live, hold, convert } = await setUp();
    await hold();
    const unit = sh(ctl('run_nb_ovsdb'));
    await expect.poll(() => existsSync(join(folder, 'ovn')), { interval: 5 }).toBe(true);
    expect(await sh(scriptRelease([], places))).toMatchObject({ exitCode: 0 });
    expect(await live()).toBe(old);

    await hold();
    expect(await sh(`${PASS_HOLD} ${convert}`)).toMatchObject({ exitCode: 0 });
    expect(await live()).toBe('99.0.0');
    await sh(ctl('stop_nb_ovsdb'));
    expect((await unit).stderr).toContain('holds the conversion back');
  });

  test('beside older peers a server keeps to their file format, until the release', async () => {
    const { folder, places, control, sh, ctl, hold } = await setUp();
    await hold(true);
    await sh(ctl('start_nb_ovsdb'));
    const writesDiffs = async (name: string) => {
      await sh(`ovn-nbctl set NB_Global . external_ids:${name}=1`);
      return readFileSync(join(folder, 'ovnnb_db.db'), 'utf8').includes('_is_diff');
    };
    expect(await writesDiffs('before')).toBe(false);
    await sh(scriptRelease([control], places));
    expect(await writesDiffs('after')).toBe(true);
    expect(readdirSync(places.programs)).toEqual([]);
  });

  test("a site's own file is neither replaced nor removed", async () => {
    const { places, sh, hold } = await setUp();
    const file = join(places.programs, 'ovsdb-client');
    mkdirSync(places.programs);
    writeFileSync(file, 'theirs');
    expect(await hold()).toMatchObject({ exitCode: 1, stderr: `${file} is in the way` });
    await sh(scriptRelease([], places));
    expect(readFileSync(file, 'utf8')).toBe('theirs');
    expect(readdirSync(places.hooks)).toEqual([]);
  });
});
