// An apt repository with the servers' own OVN packages, and later releases that are made of them.
import { createHash } from 'node:crypto';
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { HUB, RELEASES, SCHEMA_FOLDER } from '../../orchestrator/lab/layout';
import { readRelease, type Release } from '../../orchestrator/lab/release';
import { CHECKOUT, makeScratch } from '../packages/steps';
import { onAll, SERVER } from './servers';

const SHIPPED = join(SERVER, 'srv/packages');
const REPOSITORY = `${RELEASES}/apt`;
export const CONFFILE = '/etc/default/ovn-central';

/** The README's command that updates one node. */
export const INSTALL = /^baton update --run '(.*)'$/m.exec(
  readFileSync(join(CHECKOUT, 'README.md'), 'utf8'),
)![1]!;

export const shippedRelease = () => readRelease(join(SERVER, SCHEMA_FOLDER));

const listDebs = (folder: string) =>
  readdirSync(folder).flatMap((name) => (name.endsWith('.deb') ? join(folder, name) : []));

const readControl = async (deb: string, ...fields: string[]) =>
  (await execa('dpkg-deb', ['--field', deb, ...fields])).stdout;

export const shippedVersion = () => readControl(listDebs(SHIPPED)[0]!, 'Version');

/** The maintainer scripts and the programs stay. The schemas and the conffile change. */
async function repack(deb: string, suffix: string, release: Release, folder: string) {
  const tree = makeScratch(onTestFinished);
  await execa('dpkg-deb', ['--raw-extract', deb, tree]);
  const [control, version] = [join(tree, 'DEBIAN/control'), await shippedVersion()];
  writeFileSync(control, readFileSync(control, 'utf8').replaceAll(version, version + suffix));
  rmSync(join(tree, 'DEBIAN/md5sums'));
  if (deb.includes('ovn-central')) {
    for (const { file, text } of [release.nb, release.sb])
      writeFileSync(join(tree, SCHEMA_FOLDER, file), text);
    appendFileSync(join(tree, CONFFILE), `# As of ${suffix}\n`);
  }
  await execa('dpkg-deb', ['-Znone', '--build', tree, folder]);
}

async function describe(deb: string) {
  const bytes = readFileSync(deb);
  const sum = createHash('sha256').update(bytes).digest('hex');
  return `${await readControl(deb)}\nFilename: ./${basename(deb)}\nSize: ${bytes.length}\nSHA256: ${sum}\n`;
}

async function writeIndex(folder: string) {
  const entries: string[] = [];
  for (const deb of listDebs(folder)) entries.push(await describe(deb));
  writeFileSync(join(folder, 'Packages'), entries.join('\n'));
}

const subscribe = (lab: Lab, repository: string) =>
  onAll(lab, `echo 'deb [trusted=yes] file:${repository} ./' >/etc/apt/sources.list; apt-get update`);

/** With the host's apt, from the servers' mirror, as if the host had the servers' packages. */
async function download(suite: string, words: string[], folder: string) {
  const work = makeScratch(onTestFinished);
  for (const part of ['lists/partial', 'archives/partial']) mkdirSync(join(work, part), { recursive: true });
  writeFileSync(
    join(work, 'sources.list'),
    readFileSync(join(SERVER, 'etc/apt/sources.list'), 'utf8').replace('bookworm', suite),
  );
  const options = Object.entries({
    'Dir::State': work,
    'Dir::State::status': join(SERVER, 'var/lib/dpkg/status'),
    'Dir::Cache': work,
    'Dir::Etc::SourceList': join(work, 'sources.list'),
    'Dir::Etc::SourceParts': '-',
  }).flatMap(([name, value]) => ['-o', `${name}=${value}`]);
  await execa('apt-get', [...options, 'update', '--error-on=any']);
  await execa('apt-get', [...options, '--yes', '--download-only', '--no-install-recommends', ...words]);
  mkdirSync(folder, { recursive: true });
  // apt writes an epoch's colon as %3a, which it would read back as an escape.
  for (const deb of listDebs(join(work, 'archives')))
    cpSync(deb, join(folder, basename(deb).replace('%3a', '-')));
  await writeIndex(folder);
}

/** Offers every node all that `apt-get WORDS` needs from a release of Debian. The host fetches that once. */
export async function offerDebian(lab: Lab, suite: string, words: string[]) {
  const name = [suite, ...words].join('-');
  const kept = join(SERVER, '..', 'server-packages', `${name}-${statSync(SHIPPED).mtimeMs}`);
  if (!existsSync(join(kept, 'Packages'))) await download(suite, words, kept);
  cpSync(kept, `${lab.locate(HUB)}/root${RELEASES}/${name}`, { recursive: true });
  await subscribe(lab, `${RELEASES}/${name}`);
}

/** Offers every node a newer OVN with these schemas. Earlier offers stay, so that apt can go back to them. */
export async function publishOvn(lab: Lab, release: Release) {
  const folder = `${lab.locate(HUB)}/root${REPOSITORY}`;
  mkdirSync(folder, { recursive: true });
  cpSync(SHIPPED, folder, { recursive: true });
  const suffix = `+next${listDebs(folder).length}`;
  await Promise.all(listDebs(SHIPPED).map((deb) => repack(deb, suffix, release, folder)));
  await writeIndex(folder);
  await subscribe(lab, REPOSITORY);
  return (await shippedVersion()) + suffix;
}

export async function expectInstalled(lab: Lab, version: string) {
  const found = await onAll(
    lab,
    "dpkg-query --show --showformat='${db:Status-Status} ${Version}' ovn-central",
  );
  expect(found).toEqual(lab.nodes.map(() => `installed ${version}`));
}
