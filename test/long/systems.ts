import { existsSync, readFileSync, readdirSync } from 'node:fs';

// Where scripts/debian-system.mjs puts them.
export const DEBIAN_11 = '/var/cache/baton-lab/bullseye';
export const hasDebian11 = existsSync(DEBIAN_11);

export const DEBIAN_13 = '/var/cache/baton-lab/trixie';
export const hasDebian13 = existsSync(DEBIAN_13);

export const hostIsDebian12 =
  existsSync('/etc/debian_version') && readFileSync('/etc/debian_version', 'utf8').startsWith('12.');

/** Runs Debian 13's ovsdb-server on its own libraries, which needs no root. */
export function onDebian13() {
  const triplet = readdirSync(`${DEBIAN_13}/usr/lib`).find((name) => name.endsWith('-linux-gnu'));
  const libraries = `${DEBIAN_13}/usr/lib/${triplet}`;
  const loader = readdirSync(libraries).find((name) => name.startsWith('ld-linux'));
  const program = `${DEBIAN_13}/usr/sbin/ovsdb-server`;
  return [`${libraries}/${loader}`, '--library-path', libraries, program];
}
