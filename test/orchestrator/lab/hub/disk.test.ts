import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Disk } from '../../../../orchestrator/lab/hub/disk';

test("never follows a link out to the host's files", () => {
  const top = mkdtempSync(join(tmpdir(), 'disk-'));
  onTestFinished(() => rmSync(top, { recursive: true }));
  const [host, root] = [join(top, 'host'), join(top, 'node')];
  for (const folder of [`${host}/ovn`, root]) mkdirSync(folder, { recursive: true });
  writeFileSync(`${host}/ovn/db`, 'precious');
  symlinkSync(host, `${root}/lib`);
  symlinkSync(`${host}/ovn`, `${root}/data`);
  symlinkSync(`${host}/ovn/db`, `${root}/hosts`);

  const disk = new Disk(root);
  disk.makeEmptyFolder('/lib/ovn');
  disk.makeEmptyFolder('/data');
  disk.write('/hosts', 'lab');

  expect(readFileSync(`${host}/ovn/db`, 'utf8')).toBe('precious');
  expect([...readdirSync(`${root}/lib/ovn`), ...readdirSync(`${root}/data`)]).toEqual([]);
  expect(lstatSync(`${root}/hosts`).isFile()).toBe(true);
});
