// An apt repository with the servers' own OVN packages, and later releases that are made of them.
import { createHash } from 'node:crypto';
import { appendFileSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { HUB, RELEASES, SCHEMA_FOLDER } from '../../orchestrator/lab/layout';
import { readRelease, type Release } from '../../orchestrator/lab/release';
import { makeScratch } from '../packages/steps';
import { onAll, SERVER } from './servers';

const SHIPPED = join(SERVER, 'srv/packages');
const REPOSITORY = `${RELEASES}/apt`;
export const CONFFILE = '/etc/default/ovn-central';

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
  return `${await readControl(deb)}\nFilename: ./${deb.split('/').at(-1)}\nSize: ${bytes.length}\nSHA256: ${sum}\n`;
}

/** Offers every node a newer OVN with these schemas. Earlier offers stay, so that apt can go back to them. */
export async function publishOvn(lab: Lab, release: Release) {
  const folder = `${lab.locate(HUB)}/root${REPOSITORY}`;
  mkdirSync(folder, { recursive: true });
  cpSync(SHIPPED, folder, { recursive: true });
  const suffix = `+next${listDebs(folder).length}`;
  await Promise.all(listDebs(SHIPPED).map((deb) => repack(deb, suffix, release, folder)));
  writeFileSync(join(folder, 'Packages'), (await Promise.all(listDebs(folder).map(describe))).join('\n'));
  await onAll(lab, `echo 'deb [trusted=yes] file:${REPOSITORY} ./' >/etc/apt/sources.list; apt-get update`);
  return (await shippedVersion()) + suffix;
}

export const installedVersions = (lab: Lab) =>
  onAll(lab, "dpkg-query --show --showformat='${db:Status-Status} ${Version}' ovn-central");
