import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import type { KeyFiles } from '../agents/lib/protocol/spec';
import type { Lab } from '../orchestrator/lab/lab';

const NEW_KEY = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes'];

/** A certificate authority in `folder`, made with openssl. `more` are options of `openssl req`, such as its own signer. */
export function makeAuthority(folder: string, name = 'ca', ...more: string[]) {
  mkdirSync(folder, { recursive: true });
  const openssl = (...words: string[]) => execaSync('openssl', words, { cwd: folder });
  const [caKey, caCertificate] = [join(folder, `${name}.key`), join(folder, `${name}.pem`)];
  openssl(
    'req',
    '-x509',
    ...NEW_KEY,
    '-subj',
    `/CN=${name}`,
    '-keyout',
    caKey,
    '-out',
    caCertificate,
    ...more,
  );
  let serial = 0;
  return {
    caCertificate,
    /** An intermediate CA that this one signs. */
    delegate: (to: string, ...options: string[]) =>
      makeAuthority(folder, to, '-CA', caCertificate, '-CAkey', caKey, ...options),
    /** With `days` of 0 or less it expires as it is made. With `privateKey` it is a renewal that keeps that key. */
    issue(commonName: string, { days = 365, privateKey = '', extension = '' } = {}): KeyFiles {
      const base = join(folder, `${name}-${++serial}`);
      const key = privateKey ? ['-key', privateKey] : [...NEW_KEY, '-keyout', `${base}.key`];
      if (extension) key.push('-addext', extension);
      openssl('req', '-new', ...key, '-subj', `/CN=${commonName}`, '-out', `${base}.csr`);
      const signer = [
        '-CA',
        caCertificate,
        '-CAkey',
        caKey,
        '-set_serial',
        String(serial),
        '-copy_extensions',
        'copy',
      ];
      openssl(
        'x509',
        '-req',
        '-in',
        `${base}.csr`,
        ...signer,
        '-days',
        String(Math.max(days, 0)),
        '-out',
        `${base}.pem`,
      );
      return { privateKey: privateKey || `${base}.key`, certificate: `${base}.pem`, caCertificate };
    },
  };
}

/** Where the agent looks for a database's keys unless told otherwise. */
export const defaultKeyFiles = (key: 'nb' | 'sb'): KeyFiles => ({
  privateKey: `/etc/openvswitch/ovn${key}-privkey.pem`,
  certificate: `/etc/openvswitch/ovn${key}-cert.pem`,
  caCertificate: '/etc/openvswitch/cacert.pem',
});

/** Copies keys from the host to the paths `to` in a node or the hub, and gives `to`. */
export function placeKeys(lab: Lab, machine: string, keys: KeyFiles, to: KeyFiles) {
  for (const part of ['privateKey', 'certificate', 'caCertificate']) {
    const file = `${lab.locate(machine)}/root${to[part]}`;
    mkdirSync(join(file, '..'), { recursive: true });
    writeFileSync(file, readFileSync(keys[part]), { mode: 0o600 });
  }
  return to;
}
