import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import type { KeyFiles } from '../protocol/spec';
import { KEY_PARTS, type NamedKeyFiles, readKeyFile, readKeys } from './key-files';

// A server is given copies of its keys, behind one link. ovsdb-server reloads a certificate only if it finds the
// key changed in the same turn of its loop, so it misses a renewal that keeps the key, or that writes the key first.
// The copies change together, and only to a set that works.

export const keysAt = (folder: string): KeyFiles => ({
  privateKey: join(folder, 'key.pem'),
  certificate: join(folder, 'cert.pem'),
  caCertificate: join(folder, 'cacert.pem'),
});

const expiryAt = (folder: string): string => join(folder, 'expires');

function isCurrent(link: string, files: NamedKeyFiles): boolean {
  try {
    const held = keysAt(link);
    const isSame = KEY_PARTS.every((part) => readKeyFile(files, part).equals(readFileSync(held[part])));
    return isSame && Number(readFileSync(expiryAt(link), 'utf8')) > Date.now();
  } catch {
    return false;
  }
}

/**
 * Makes `keysAt(link)` the same as `files`, and says whether that changed them. Throws a KeyFileError, and keeps
 * what it held, if those are not usable. It needs no lock: each caller fills a folder of its own.
 */
export function holdKeys(link: string, files: NamedKeyFiles): boolean {
  if (isCurrent(link, files)) return false;
  const { pem, expires } = readKeys(files);
  mkdirSync(dirname(link), { recursive: true, mode: 0o700 });
  const old = existsSync(link) ? realpathSync(link) : undefined;
  const folder = mkdtempSync(`${link}.`);
  try {
    for (const part of KEY_PARTS) writeFileSync(keysAt(folder)[part], pem[part], { mode: 0o600 });
    writeFileSync(expiryAt(folder), String(expires));
    symlinkSync(folder, `${folder}.link`);
    renameSync(`${folder}.link`, link);
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    throw error;
  }
  if (old !== undefined) rmSync(old, { recursive: true, force: true });
  return true;
}
