// It has no scriptlets, so installing, upgrading and removing it only move files.
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { CONFFILE } from './tree.mjs';

export async function buildRpm({ name, version, license, summary, description, runtime, work, stage }) {
  const tree = join(work, 'rpm');
  const licenses = `/usr/share/licenses/${name}/LICENSES.txt`;
  const paths = stage(tree, { zsh: '/usr/share/zsh/site-functions', licenses });
  const manual = `/usr/share/doc/${name}`;
  const folders = new Set([
    '/usr/lib/ocf/resource.d/baton',
    manual,
    ...paths.filter((path) => path.startsWith(`${manual}/`)).map((path) => dirname(path)),
    dirname(licenses),
  ]);
  const requires = [
    `glibc >= ${runtime.glibc}`,
    ...runtime.libraries.map(({ rpm }) => rpm),
    '/bin/sh',
    '/usr/bin/flock',
    'coreutils',
    'grep',
  ];
  const spec = [
    `Name: ${name}`,
    `Version: ${version}`,
    'Release: 1',
    `Summary: ${summary}`,
    `License: ${license}`,
    // What rpmbuild finds by itself depends on the system that builds.
    'AutoReqProv: no',
    `Requires: ${requires.join(', ')}`,
    'Suggests: pacemaker, pacemaker-cli, resource-agents, openssh-clients',
    '%description',
    ...description,
    '%install',
    `mkdir -p '%{buildroot}' && cp -al '${tree}/usr' '${tree}/etc' '%{buildroot}'`,
    '%files',
    '%defattr(-,root,root,-)',
    ...[...folders].map((path) => `%dir ${path}`),
    ...paths.map(
      (path) => (({ [licenses]: '%license ', [CONFFILE]: '%config(noreplace) ' })[path] ?? '') + path,
    ),
  ];
  writeFileSync(join(work, 'baton.spec'), `${spec.join('\n')}\n`);

  const macros = {
    _topdir: join(work, 'rpmbuild'),
    _dbpath: join(work, 'rpmdb'),
    _rpmdir: work,
    _rpmfilename: '%%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm',
    _binary_payload: 'w4.gzdio',
    // Stripping would break the executable.
    __os_install_post: '%{nil}',
    debug_package: '%{nil}',
    // They would clash with those of the Node.js package that it was made from.
    _build_id_links: 'none',
  };
  const definitions = Object.entries(macros).flatMap(([macro, value]) => ['--define', `${macro} ${value}`]);
  const target = ['--target', `${runtime.architecture.rpm}-linux`];
  await execa('rpmbuild', ['-bb', '--quiet', ...target, ...definitions, join(work, 'baton.spec')]);
  return join(work, `${name}-${version}-1.${runtime.architecture.rpm}.rpm`);
}
