import { spellAddress } from '../../../../schemas/parameter';
import { refuse, type Refused } from '../../../core/decide/progress';

/** What a database says of how its servers listen. */
export interface Listening {
  /** The Connection rows' targets. */
  targets: string[];
  /** The SSL table's row. */
  keys?: Record<'private_key' | 'certificate' | 'ca_cert', string>;
}

function readTarget(target: string): { protocol: string; port: number; address: string } | undefined {
  const [, protocol, port, address = '0.0.0.0'] = /^p(tcp|ssl):(\d+)(?::\[?(.+?)\]?)?$/.exec(target) ?? [];
  return protocol === undefined
    ? undefined
    : { protocol, port: Number(port), address: spellAddress(address) };
}

const isWildcard = (address: string): boolean => address === '0.0.0.0' || address === '::';

/** Every member has the same rows, so one that listens on the VIP must listen on every address. Gives old and new targets. */
export function widenTargets(targets: string[], vip: string): [string, string][] {
  const places = targets.flatMap((target) => readTarget(target) ?? []);
  return targets.flatMap((target): [string, string][] => {
    const place = readTarget(target);
    if (place?.address !== spellAddress(vip)) return [];
    if (places.some(({ port, address }) => port === place.port && isWildcard(address))) return [];
    return [[target, `p${place.protocol}:${place.port}:${vip.includes(':') ? '[::]' : '0.0.0.0'}`]];
  });
}

interface RaftListening extends Listening {
  key: string;
  /** A server's command line, and its RAFT address. */
  words: string[];
  address: string;
  /** The port that clients most likely use. */
  usualPort: number;
}

const KEY_PARAMETERS = { private_key: 'privkey', certificate: 'cert', ca_cert: 'cacert' } as const;

/** The agent's parameters with which the master takes the clients that a RAFT member takes now. */
export function deriveParameters(
  seen: RaftListening,
): { kind: 'derived'; pairs: Record<string, string> } | Refused {
  const { key, words, targets, keys, usualPort } = seen;
  const valueOf = (option: string): string[] =>
    words.flatMap((word) => (word.startsWith(`--${option}=`) ? word.slice(option.length + 3) : []));
  // The rows go on listening by themselves, and what the command line asks for does not.
  const places = [...valueOf('remote'), ...targets]
    .flatMap((target) => readTarget(target) ?? [])
    .filter(({ address }) => !/^(127\.|::1$)/.test(address));
  const chosen = places.find(({ port }) => port === usualPort) ?? places[0];
  const narrow = targets.find((target) => {
    const place = readTarget(target);
    return place && place.port === chosen?.port && !isWildcard(place.address);
  });
  if (narrow !== undefined)
    return refuse(
      'listener-conflict',
      `the Connection row ${narrow} would keep the master from listening on the VIP: let it listen on every address`,
    );
  const isPrivate = seen.address.startsWith('ssl:');
  const { protocol = isPrivate ? 'ssl' : 'tcp', port = usualPort } = chosen ?? {};
  const pairs = { [`${key}_master_protocol`]: protocol, [`${key}_master_port`]: String(port) };
  if (protocol === 'tcp') return { kind: 'derived', pairs };
  for (const [column, parameter] of Object.entries(KEY_PARAMETERS)) {
    const given = valueOf(column.replace('_', '-')).at(-1);
    const file = given?.startsWith('/') ? given : keys?.[column as keyof typeof KEY_PARAMETERS];
    if (file) pairs[`ovn_${key}_db_${parameter}`] = file;
  }
  return { kind: 'derived', pairs };
}
