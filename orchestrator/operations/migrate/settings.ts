import { connectTarget, keyOptions } from '../../../agents/lib/ovsdb/targets';
import type { MemberSpec } from '../../../agents/lib/protocol/spec';
import type { Migration } from '../../../schemas/migration';

// What OVN's own units are told, and where clients connect.

/** Around what a migration adds to the units' settings. It comes last, and so overrides the site's own line. */
export const [BEGIN, END] = ['# BEGIN baton migrate', '# END baton migrate'];

const bracket = (address: string): string => (address.includes(':') ? `[${address}]` : address);

/** By database key. */
export function listConnections(
  { to, members }: Pick<Migration, 'to' | 'members'>,
  { databases, vip }: MemberSpec,
): Record<string, string> {
  const hosts = to === 'raft' ? members.map(({ address }) => address) : [vip];
  return Object.fromEntries(
    databases.map(({ key, clientPort, tls }) => [
      key,
      hosts.map((host) => connectTarget(host, clientPort, tls)).join(','),
    ]),
  );
}

/** The words of the site's own last OVN_CTL_OPTS, as systemd reads it. */
export function readSiteOptions(settings: string): string[] {
  const own = settings.replace(new RegExp(`^${BEGIN}$[^]*?^${END}$`, 'gm'), '').replaceAll('\\\n', '');
  const [, ...forms] = [...own.matchAll(/^[ \t]*OVN_CTL_OPTS=(?:"([^"]*)"|'([^']*)'|(.*))/gm)].at(-1) ?? [];
  return forms.join('').match(/\S+/g) ?? [];
}

/**
 * Every member is told of another, so one that has lost its file joins and never founds a second cluster. For the
 * same reason none converts the databases when it starts.
 */
export function formatRaftSettings(
  { members }: Migration,
  node: string,
  spec: MemberSpec,
  site: string[],
): string {
  const at = members.findIndex((member) => member.node === node);
  const ends = Object.entries({ local: members[at], remote: members[(at + 1) % members.length] });
  const ours = spec.databases.flatMap(({ key, peerPort, tls }) => [
    `--db-${key}-file=${members[at]?.files[key] ?? ''}`,
    ...ends.flatMap(([end, member]) => [
      `--db-${key}-cluster-${end}-proto=${tls ? 'ssl' : 'tcp'}`,
      `--db-${key}-cluster-${end}-addr=${bracket(member?.address ?? '')}`,
      `--db-${key}-cluster-${end}-port=${peerPort}`,
    ]),
    // Clients come in by the Connection rows, with their roles and probes.
    `--db-${key}-create-insecure-remote=no`,
    `--db-${key}-use-remote-in-db=yes`,
    ...(tls
      ? [
          `--ovn-${key}-db-ssl-key=${tls.privateKey}`,
          `--ovn-${key}-db-ssl-cert=${tls.certificate}`,
          `--ovn-${key}-db-ssl-ca-cert=${tls.caCertificate}`,
        ]
      : []),
  ]);
  // What follows `--` is for the servers.
  const end = site.includes('--') ? site.indexOf('--') : site.length;
  const words = site.toSpliced(end, 0, ...ours);
  return [BEGIN, `OVN_CTL_OPTS="${words.join(' ')}"`, END].join('\n');
}

const NAMES_DATABASE = /^--ovn[ns]b-db(=|$)/;
const NAMES_KEY = /^--(private-key|certificate|ca-cert)=/;

/** The next text of ovn-northd-db-params.conf, which keeps the site's other words. Empty if there is to be no file. */
export function formatNorthdOptions(record: Migration, spec: MemberSpec, present: string): string {
  const words = present.replace(/(^|\s)#.*/g, '').match(/\S+/g) ?? [];
  const kept = words.filter(
    (word, at) => !NAMES_DATABASE.test(word) && !/^--ovn[ns]b-db$/.test(words[at - 1] ?? ''),
  );
  const besideMaster = record.to === 'pacemaker' && spec.companion !== undefined;
  if (besideMaster && kept.every((word) => NAMES_KEY.test(word))) return '';
  const connections = listConnections(record, spec);
  const databases = spec.databases.map(
    ({ key, socket }) => `--ovn${key}-db=${besideMaster ? `unix:${socket}` : (connections[key] ?? '')}`,
  );
  const keys = kept.some((word) => NAMES_KEY.test(word))
    ? []
    : keyOptions(spec.databases.findLast(({ tls }) => tls)?.tls);
  return [...databases, ...keys, ...kept].join(' ');
}
