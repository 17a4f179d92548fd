import type { TLSSocket } from 'node:tls';
import type { KeyFiles } from '../protocol/spec';
import { readKeyFile } from './key-files';

/**
 * Reads the files anew each time, since they are renewed in place. Like OVS, it trusts whatever the CA has
 * signed, under any name: ovs-pki's certificates carry neither an address nor a host name.
 */
export async function connectSecurely(host: string, port: number, keys: KeyFiles): Promise<TLSSocket> {
  const { connect } = await import('node:tls');
  return connect({
    host,
    port,
    key: readKeyFile(keys, 'privateKey'),
    cert: readKeyFile(keys, 'certificate'),
    ca: readKeyFile(keys, 'caCertificate'),
    checkServerIdentity: () => undefined,
    rejectUnauthorized: true,
  }).setNoDelay();
}
