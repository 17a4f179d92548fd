import { formatTime } from '../../../../schemas/time';
import { type Checker, finding, NO_CONTAINER, onEachNode, unchecked } from './check';
import { runOn } from './mend';

const DAY = 86_400_000;
const NOTICE_DAYS = 30;

export const checkCertificates: Checker = (seen) => {
  if ('error' in seen.spec) return [unchecked(seen.spec.error)];
  if (!seen.spec.databases.some(({ tls }) => tls)) return [];
  return onEachNode(seen, (node, { files }) => {
    if (!files) return [unchecked(NO_CONTAINER, node)];
    return files.certificates.flatMap(({ file: path, expires, tracked }) => {
      // In place, since a bundle may map the file itself.
      const mend = tracked
        ? runOn(node, 'getcert', 'resubmit', '--wait', '--certfile', path)
        : [{ node, words: ['dd', 'status=none', `of=${path}`], input: 'NEW_CERTIFICATE' }];
      if (expires === undefined)
        return finding('certificate-unreadable', `${path} holds no certificate that can be read`, mend, node);
      const days = Math.floor((expires - seen.cluster.now) / DAY);
      const date = formatTime(expires).slice(0, 10);
      if (days < 0) return finding('certificate-expired', `${path} expired on ${date}`, mend, node);
      if (days >= NOTICE_DAYS) return [];
      const why = `${path} expires on ${date}, in ${days === 1 ? '1 day' : `${days} days`}; then no client or member can connect`;
      return finding('certificate-expiring', why, mend, node);
    });
  });
};
