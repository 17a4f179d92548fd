import { createPrivateKey, type KeyObject, type X509Certificate } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { codeOf, messageOf } from '../system/errors';
import type { KeyFiles } from '../protocol/spec';
import { isSignedBy, listChains, parseCertificates } from './certificate-chain';

export const KEY_PARTS = ['privateKey', 'certificate', 'caCertificate'] as const;
export type KeyPart = (typeof KEY_PARTS)[number];

/** With the names of the parameters that gave the paths, for messages. */
export type NamedKeyFiles = KeyFiles & { parameters?: Record<KeyPart, string> };

export interface Keys {
  pem: Record<KeyPart, Buffer>;
  /** When the certificate or a CA certificate above it runs out, in milliseconds since 1970. */
  expires: number;
}

const NAMES = { privateKey: 'private key', certificate: 'certificate', caCertificate: 'CA certificate' };
const PURPOSES = { serverAuth: '1.3.6.1.5.5.7.3.1', clientAuth: '1.3.6.1.5.5.7.3.2' };
const LARGEST = 2 ** 20;
const CAUSES: Record<string, string> = { ENOENT: 'does not exist', EACCES: 'cannot be read by this user' };

/** Its message begins with the parameter and the cause, since Pacemaker cuts an exit reason short. */
export class KeyFileError extends Error {
  constructor(
    files: NamedKeyFiles,
    readonly part: KeyPart,
    cause: string,
  ) {
    super(`${files.parameters?.[part] ?? `the ${NAMES[part]}`} ${cause}: ${files[part]}`);
  }
}

export function readKeyFile(files: NamedKeyFiles, part: KeyPart): Buffer {
  let cause: string;
  try {
    // Opening a pipe would wait for ever.
    const stats = statSync(files[part]);
    if (stats.isFile() && stats.size <= LARGEST) return readFileSync(files[part]);
    cause = stats.isFile() ? 'is larger than 1 MiB' : 'is not a file';
  } catch (error) {
    const code = codeOf(error) ?? messageOf(error);
    cause = CAUSES[code] ?? `cannot be read (${code})`;
  }
  throw new KeyFileError(files, part, cause);
}

function parsePrivateKey(pem: Buffer): KeyObject | undefined {
  try {
    // An empty passphrase keeps OpenSSL from asking for one at the terminal.
    return createPrivateKey({ key: pem, passphrase: '' });
  } catch {
    return undefined;
  }
}

const endOf = ({ validTo }: X509Certificate): number => Date.parse(validTo);
const startOf = ({ validFrom }: X509Certificate): number => Date.parse(validFrom);
const day = (time: number): string => new Date(time).toISOString().slice(0, 10);

/** Why no chain leads from `own` to a root. `appended` follow it in its file, where OVS does not read them. */
function explainBrokenChain(
  own: X509Certificate,
  appended: X509Certificate[],
  authorities: X509Certificate[],
): string {
  const signers = authorities.filter((each) => isSignedBy(own, each));
  if (signers.some(({ ca }) => ca))
    return "lacks a CA between this node's intermediate and its root, or the root";
  if (signers.length > 0) return "has the signer of this node's certificate, but that is no CA";
  return appended.some((each) => isSignedBy(own, each))
    ? 'must hold the intermediate CA, which OVS does not read from the certificate file'
    : "lacks the CA that signed this node's certificate";
}

/**
 * Throws a KeyFileError unless the files would let one member talk to another: each member checks the other's
 * certificate against its own CA file.
 */
export function readKeys(files: NamedKeyFiles, now = Date.now()): Keys {
  const refuse = (part: KeyPart, cause: string): KeyFileError => new KeyFileError(files, part, cause);
  const pem = {
    privateKey: readKeyFile(files, 'privateKey'),
    certificate: readKeyFile(files, 'certificate'),
    caCertificate: readKeyFile(files, 'caCertificate'),
  };
  const key = parsePrivateKey(pem.privateKey);
  if (!key) throw refuse('privateKey', 'holds no PEM private key, or one with a passphrase');
  const readCertificates = (part: KeyPart): [X509Certificate, ...X509Certificate[]] => {
    const { certificates, isDamaged } = parseCertificates(pem[part].toString('latin1'));
    const [first, ...rest] = certificates;
    if (!first || isDamaged) throw refuse(part, 'holds no whole PEM certificate');
    return [first, ...rest];
  };
  const [own, ...appended] = readCertificates('certificate');
  const authorities = readCertificates('caCertificate');
  if (!own.checkPrivateKey(key)) throw refuse('certificate', 'is for another private key');

  // Node gives no list for a certificate that may be used for anything.
  const usages = own.keyUsage as string[] | undefined;
  const [lacking] = Object.entries(PURPOSES).find(([, id]) => usages && !usages.includes(id)) ?? [];
  if (lacking)
    throw refuse(
      'certificate',
      `lacks the extended key usage ${lacking}, and a member is both server and client`,
    );

  const chains = listChains(own, authorities);
  if (chains.length === 0) throw refuse('caCertificate', explainBrokenChain(own, appended, authorities));
  const early = (time: number): string => `is not valid before ${new Date(time).toISOString()}`;
  const begins = (chain: X509Certificate[]): number => Math.max(...chain.map(startOf));
  if (endOf(own) < now) throw refuse('certificate', `expired on ${day(endOf(own))}`);
  if (startOf(own) > now) throw refuse('certificate', early(startOf(own)));
  const begun = chains.filter((chain) => begins(chain) <= now);
  if (begun.length === 0) throw refuse('caCertificate', early(Math.min(...chains.map(begins))));
  const signedUntil = Math.max(...begun.map((chain) => Math.min(...chain.map(endOf))));
  if (signedUntil < now) throw refuse('caCertificate', `expired on ${day(signedUntil)}`);
  return { pem, expires: Math.min(endOf(own), signedUntil) };
}
