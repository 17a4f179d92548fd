// The Node.js that runs the build becomes the executable, so the packages need what it needs.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execaSync } from 'execa';

const ARCHITECTURES = {
  x64: { deb: 'amd64', rpm: 'x86_64' },
  arm64: { deb: 'arm64', rpm: 'aarch64' },
  ppc64: { deb: 'ppc64el', rpm: 'ppc64le' },
  s390x: { deb: 's390x', rpm: 's390x' },
};

const GLIBC = /^(ld-linux.*|ld64|lib(c|m|dl|rt|pthread))\.so/;
const LIBRARIES = {
  'libstdc++.so.6': { deb: 'libstdc++6', rpm: 'libstdc++' },
  'libgcc_s.so.1': { deb: 'libgcc-s1 | libgcc1', rpm: 'libgcc' },
  'libatomic.so.1': { deb: 'libatomic1', rpm: 'libatomic' },
};

const INSTEAD = 'Run this under an official build of Node.js for Linux, such as nvm and NodeSource install.';

function readLicense() {
  const places = [
    'LICENSE',
    'share/doc/node/LICENSE',
    'share/doc/nodejs/LICENSE',
    'share/doc/nodejs/copyright',
  ];
  const file = places.map((place) => join(dirname(process.execPath), '..', place)).find(existsSync);
  if (!file)
    throw new Error(`The licence of ${process.execPath}, which must ship with it, is not there. ${INSTEAD}`);
  return readFileSync(file, 'utf8');
}

export function inspectRuntime() {
  const architecture = ARCHITECTURES[process.arch];
  if (process.platform !== 'linux' || !architecture) {
    throw new Error(
      `Packages are built for this machine, and ${process.platform} on ${process.arch} is not supported.`,
    );
  }
  const { stdout } = execaSync('ldd', ['-v', process.execPath], { env: { LC_ALL: 'C' } });
  const needed = [...stdout.matchAll(/^\t(\S+) => /gm)]
    .map(([, name]) => name)
    .filter((name) => !GLIBC.test(name));
  const foreign = needed.filter((name) => !Object.hasOwn(LIBRARIES, name));
  if (foreign.length > 0) {
    throw new Error(`${process.execPath} is not self-contained: it needs ${foreign.join(', ')}. ${INSTEAD}`);
  }
  // The first block of versions is the program's own; the others are its libraries'.
  const [own = ''] = /(?:^\t\t.*\n?)+/m.exec(stdout) ?? [];
  const minors = [...own.matchAll(/\(GLIBC_2\.(\d+)/g)].map(([, minor]) => Number(minor));
  if (minors.length === 0) throw new Error(`${process.execPath} is not built for glibc. ${INSTEAD}`);
  return {
    architecture,
    glibc: `2.${Math.max(...minors)}`,
    libraries: needed.map((name) => LIBRARIES[name]),
    license: readLicense(),
  };
}
