// It has no maintainer scripts, so installing, upgrading and removing it only move files.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { CONFFILE } from './tree.mjs';

export async function buildDeb({ name, version, summary, description, runtime, work, stage }) {
  const tree = join(work, 'deb');
  const paths = stage(tree, {
    zsh: '/usr/share/zsh/vendor-completions',
    licenses: `/usr/share/doc/${name}/copyright`,
  });
  const { DEBFULLNAME, DEBEMAIL } = process.env;
  const fields = {
    Package: name,
    Version: version,
    Architecture: runtime.architecture.deb,
    Maintainer: `${DEBFULLNAME || 'The Baton project'}${DEBEMAIL ? ` <${DEBEMAIL}>` : ''}`,
    'Installed-Size': paths.reduce((sum, path) => sum + Math.ceil(statSync(join(tree, path)).size / 1024), 0),
    Depends: [`libc6 (>= ${runtime.glibc})`, ...runtime.libraries.map(({ deb }) => deb)].join(', '),
    // Not Recommends: apt would install these, and they start services.
    Suggests:
      'ovn-central, pacemaker | pacemaker-remote, pacemaker-cli-utils, resource-agents, openssh-client',
    Section: 'admin',
    Priority: 'optional',
    Description: [summary, ...description].join('\n '),
  };
  const sumOf = (path) =>
    createHash('md5')
      .update(readFileSync(join(tree, path)))
      .digest('hex');
  mkdirSync(join(tree, 'DEBIAN'));
  writeFileSync(
    join(tree, 'DEBIAN/control'),
    Object.entries(fields)
      .map(([field, value]) => `${field}: ${value}\n`)
      .join(''),
  );
  writeFileSync(join(tree, 'DEBIAN/conffiles'), `${CONFFILE}\n`);
  writeFileSync(
    join(tree, 'DEBIAN/md5sums'),
    paths.map((path) => `${sumOf(path)}  ${path.slice(1)}\n`).join(''),
  );

  const file = join(work, `${name}_${version}_${runtime.architecture.deb}.deb`);
  // Every dpkg reads gzip, and it takes a tenth of xz's time.
  await execa('dpkg-deb', ['--root-owner-group', '-Zgzip', '-z4', '--build', tree, file]);
  return file;
}
