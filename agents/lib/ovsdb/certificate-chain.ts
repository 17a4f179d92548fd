import type { X509Certificate } from 'node:crypto';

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
