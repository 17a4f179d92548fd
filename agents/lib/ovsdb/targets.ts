import type { KeyFiles } from '../protocol/spec';

const bracket = (address: string): string => (address.includes(':') ? `[${address}]` : address);

const protocol = (tls: KeyFiles | undefined): string => (tls ? 'ssl' : 'tcp');

export const connectTarget = (address: string, port: number, tls?: KeyFiles): string =>
  `${protocol(tls)}:${bracket(address)}:${port}`;

export const listenTarget = (address: string, port: number, tls?: KeyFiles): string =>
  `p${protocol(tls)}:${port}:${bracket(address)}`;

/** The options that give any program of OVS or OVN its keys. */
export const keyOptions = (tls: KeyFiles | undefined): string[] =>
  tls
    ? [
        `--private-key=${tls.privateKey}`,
        `--certificate=${tls.certificate}`,
        `--ca-cert=${tls.caCertificate}`,
      ]
    : [];
