import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const BUILDERS = { deb: 'dpkg-deb', rpm: 'rpmbuild' };

/** Builds a real package of these files, by their paths without the first slash, somewhere in `folder`. */
export function buildPackage(kind: string, folder: string, files: Record<string, string | Buffer>): string {
  const top = mkdtempSync(join(folder, 'package-'));
  const root = join(top, 'root');
  function write(path: string, content: string | Buffer) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
  for (const [path, content] of Object.entries(files)) write(join(root, path), content);
  const file = join(top, `central.${kind}`);
  if (kind === 'deb') {
    const control = 'Package: central\nVersion: 1\nArchitecture: all\nMaintainer: None\nDescription: none\n';
    write(join(root, 'DEBIAN/control'), control);
    execFileSync('dpkg-deb', ['-z1', '--build', root, file], { stdio: 'pipe' });
  } else {
    const head = 'Name: central\nVersion: 1\nRelease: 1\nSummary: none\nLicense: none\nBuildArch: noarch';
    const spec = join(top, 'central.spec');
    write(spec, `${head}\n%description\n%install\ncp -a ${root}/. %{buildroot}\n%files\n/*\n`);
    const macros = [
      `_topdir ${top}`,
      `_rpmdir ${top}`,
      '_rpmfilename central.rpm',
      '_binary_payload w3.zstdio',
    ];
    execFileSync('rpmbuild', ['-bb', ...macros.flatMap((each) => ['--define', each]), spec], {
      stdio: 'pipe',
    });
  }
  return file;
}
