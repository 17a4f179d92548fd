import { once } from 'node:events';
import { readFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { observe } from '../../../../orchestrator/backends/pacemaker/observe';
import { requireWritable } from '../../../../orchestrator/snapshots/create';
import { validateDue } from '../../../../orchestrator/snapshots/locations/validate';
import { LocationList, LocationStatus } from '../../../../schemas/location';
import { KEYS } from '../../../seaweed';
import { buildCib, buildClone, HAS_PACEMAKER, useCib } from '../../cib-file';
import { BATON_FILE } from '../../cli/terminal/pty';

const env = {
  AWS_ACCESS_KEY_ID: KEYS.accessKeyId,
  AWS_SECRET_ACCESS_KEY: KEYS.secretAccessKey,
  BATON_DEBUG: '1',
};
const baton = (...words: string[]) =>
  execa(process.execPath, [BATON_FILE, ...words], { reject: false, all: true, env });
const location = (...words: string[]) => baton('snapshot', 'location', ...words, '--no-config');
const useCluster = (records = {}) => useCib(buildCib({ resources: buildClone('ovn'), records }));

describe.skipIf(!HAS_PACEMAKER)("baton snapshot location (needs Pacemaker's tools)", () => {
  test('adds, changes, lists and removes a directory, which is refused up front while it is gone', async () => {
    const path = join(dirname(useCluster()), `<it's "é" & $HOME>`);
    const added = await location('add', 'disk', '--path', path, '--default', '--json');
    expect(LocationStatus.parse(JSON.parse(added.stdout))).toMatchObject({
      where: path,
      phase: 'Available',
      default: true,
    });
    expect(statSync(path).mode & 0o77).toBe(0);
    expect(
      (await location('set', 'local', '--validation-frequency', '0', '--path', `${path}2`)).stdout,
    ).toContain('never');

    const observation = await observe(undefined);
    expect((await requireWritable(observation, {})).location.name).toBe('disk');
    rmSync(path, { recursive: true });
    await expect(requireWritable(observation, {})).rejects.toThrow(
      /disk is Unavailable.*does not exist.*location-unavailable/,
    );
    expect(await validateDue(observation, { defaultFrequency: 60_000 })).toMatchObject({
      locations: [{ phase: 'Unverified' }, { phase: 'Unavailable' }],
    });
    expect(await validateDue(observation, { defaultFrequency: 0 })).toMatchObject({
      locations: [{ phase: 'Unverified' }, { phase: 'Unverified' }],
      dueIn: Infinity,
    });
    expect(await location('validate', 'disk')).toMatchObject({ exitCode: 4 });

    expect(await location('remove', 'disk', '--yes')).toMatchObject({ exitCode: 3 });
    await location('set', 'local', '--default');
    expect(await location('remove', 'disk')).toMatchObject({ exitCode: 3 });
    expect(await location('remove', 'disk', '--yes')).toMatchObject({ exitCode: 0 });
    expect(await location('remove', 'disk', '--yes')).toMatchObject({ exitCode: 2 });
    expect(LocationList.parse(JSON.parse((await location('list', '--json')).stdout))).toMatchObject({
      counts: { Available: 0, Unavailable: 0, Unverified: 1 },
      locations: [{ name: 'local', validationFrequency: 0 }],
    });
  });

  test('saves a bucket that refuses, and no credential is in the CIB or in what is printed', async () => {
    const cib = useCluster();
    const server = createServer(({ headers }, response) =>
      response
        .writeHead(403)
        .end(`<Error><Code>AccessDenied</Code><Message>${headers.authorization}</Message></Error>`),
    ).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    const add = (endpoint: string) => location('add', 'far', '--endpoint', endpoint, '--bucket', 'ovn');

    const refused = await add(`http://${KEYS.accessKeyId}:${KEYS.secretAccessKey}@${host}`);
    const saved = await add(`http://${host}`);
    expect([refused.exitCode, saved.exitCode]).toEqual([2, 0]);
    expect(saved.stdout).toMatch(/far +s3 +Unavailable[^]*AccessDenied/);
    const written = [refused.all, saved.all, readFileSync(cib, 'utf8')].join();
    expect(written).toContain('baton-locations-ovn');
    for (const secret of Object.values(KEYS)) expect(written).not.toContain(secret);
  });

  test("leaves a later Baton's record alone, and status still works", async () => {
    const cib = useCluster({ 'baton-locations-ovn': { format: 2 } });
    const before = readFileSync(cib, 'utf8');
    expect((await location('add', 'disk', '--path', dirname(cib))).stderr).toContain('[unreadable-record]');
    expect(readFileSync(cib, 'utf8')).toBe(before);
    expect((await baton('status', '--no-config')).stdout).toContain('[locations-unreadable]');
  });
});
