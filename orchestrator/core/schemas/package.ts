import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { execa } from 'execa';
import { describeEnd } from '../terminal/last-lines';

/** OVN's packages have a few MB. */
const MOST_MEGABYTES = 256;
const SECONDS = 60;

/** `tool` turns the package on its standard input into a tar archive. */
const FORMATS = [
  {
    ending: '.deb',
    magic: '!<arch>\n',
    tool: 'dpkg-deb',
    args: ['--fsys-tarfile', '-'],
    from: 'dpkg',
    tar: [],
  },
  {
    ending: '.rpm',
    magic: '\xed\xab\xee\xdb',
    tool: 'rpm2archive',
    args: ['-'],
    from: 'rpm',
    tar: ['--gzip'],
  },
];

export interface Package {
  file: string;
  bytes: number;
  format: (typeof FORMATS)[number];
}

/** Undefined for anything else. A pipe is not looked into, since that would use it up. */
export async function findPackage(file: string): Promise<Package | undefined> {
  const found = await stat(file).catch(() => undefined);
  if (!found?.isFile()) return undefined;
  const head = await buffer(createReadStream(file, { end: 7 })).catch(() => '');
  const format =
    FORMATS.find(({ magic }) => head.toString('latin1').startsWith(magic)) ??
    FORMATS.find(({ ending }) => file.endsWith(ending));
  return format && { file, bytes: found.size, format };
}

/** The package's `*.ovsschema` files, one after another. Nothing of it is written to the disk, or run. */
export async function unpackSchemas({ file, bytes, format }: Package, mostBytes: number): Promise<Buffer> {
  if (bytes > MOST_MEGABYTES * 2 ** 20)
    throw new Error(`over ${MOST_MEGABYTES} MB, too large for a package of schemas`);
  const options = { reject: false, timeout: SECONDS * 1000, env: { LC_ALL: 'C', TAR_OPTIONS: '' } } as const;
  const unpacking = execa(format.tool, format.args, {
    ...options,
    inputFile: file,
    buffer: { stdout: false },
  });
  const words = ['--extract', '--to-stdout', ...format.tar, '--file=-', '--wildcards', '*.ovsschema'];
  const picked = await execa('tar', words, {
    ...options,
    input: unpacking.stdout,
    encoding: 'buffer',
    maxBuffer: mostBytes,
  });
  unpacking.stdout.resume();
  if (picked.isMaxBuffer || picked.code === 'ENOENT') unpacking.kill();
  const unpacked = await unpacking;

  const missing = (tool: string, from: string): Error =>
    new Error(`${tool} is needed to read it: install ${from}, or give a folder with the package's schemas`);
  if (unpacked.code === 'ENOENT') throw missing(format.tool, format.from);
  if (picked.code === 'ENOENT') throw missing('tar', 'GNU tar');
  if (picked.isMaxBuffer) throw new Error(`its schemas are over ${mostBytes / 2 ** 20} MB`);
  if (unpacked.timedOut || picked.timedOut) throw new Error(`it was not unpacked within ${SECONDS}s`);
  const unreadable = (tool: string, exitCode: number | undefined, said: string): Error =>
    new Error(`${tool} cannot read it: ${describeEnd(`exit ${exitCode ?? 'by a signal'}`, said)}`);
  if (unpacked.failed) throw unreadable(format.tool, unpacked.exitCode, unpacked.stderr);
  const said = Buffer.from(picked.stderr).toString();
  if (picked.failed && !said.startsWith('tar: *.ovsschema: Not found in archive'))
    throw unreadable('tar', picked.exitCode, said);
  return Buffer.from(picked.stdout);
}
