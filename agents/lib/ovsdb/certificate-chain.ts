import { X509Certificate } from 'node:crypto';

/** The certificates of a PEM file that can be read, and whether it has one that cannot. */
export function parseCertificates(pem: string): { certificates: X509Certificate[]; isDamaged: boolean } {
  const blocks = pem
    .split(/(?=-----BEGIN (?:TRUSTED )?CERTIFICATE-----)/)
    .filter((block) => block.includes('CERTIFICATE-----'));
  const certificates = blocks.flatMap((block) => {
    try {
      return new X509Certificate(block);
    } catch {
      return [];
    }
  });
  return { certificates, isDamaged: certificates.length < blocks.length };
}

export const isSignedBy = (certificate: X509Certificate, { subject, publicKey }: X509Certificate): boolean =>
  certificate.issuer === subject && certificate.verify(publicKey);

const isRoot = (certificate: X509Certificate): boolean => isSignedBy(certificate, certificate);

/**
 * Each way through `authorities` from `certificate` to a root, as the CAs on it. OVS trusts no chain that ends
 * sooner. A root need not say that it is a CA, since one of version 1 cannot.
 */
export function listChains(
  certificate: X509Certificate,
  authorities: X509Certificate[],
): X509Certificate[][] {
  return authorities
    .filter((authority) => isSignedBy(certificate, authority))
    .flatMap((signer) => {
      if (isRoot(signer)) return [[signer]];
      const rest = authorities.filter(({ fingerprint256 }) => fingerprint256 !== signer.fingerprint256);
      return signer.ca ? listChains(signer, rest).map((chain) => [signer, ...chain]) : [];
    });
}
