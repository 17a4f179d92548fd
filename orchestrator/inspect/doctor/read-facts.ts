import { BlockList, isIP } from 'node:net';
import { parseCertificates } from '../../../agents/lib/ovsdb/certificate-chain';
import type { Member } from '../../../schemas/observed';
import { judgeUnits, readUnits } from '../../backends/pacemaker/ovn-units';
import type { Answers } from '../../core/decide/answers';
import type { CertificateFile, Chain, PortProbe, NodeFacts, Volume } from './decide/facts';
import type { NodeSpec } from './node-script';
import { readSelinux } from './selinux';

/** A chain ends with its first link to expire. A file of authorities lasts as long as one that issued a chain of ours. */
function readCertificates(answers: Answers, spec: NodeSpec): CertificateFile[] {
  const files = spec.certificates.map(({ file }) => file);
  const held = files.map((_, index) => parseCertificates(answers(`pem${index}`).join('\n')).certificates);
  const isOwn = (file = ''): boolean => spec.databases.some(({ tls }) => tls?.certificate === file);
  const own = held.filter((_, index) => isOwn(files[index])).flat();
  return spec.certificates.map(({ file, onHost }, index) => {
    const all = held[index] ?? [];
    const issuers = all.filter((authority) => own.some((each) => each.checkIssued(authority)));
    const ends = (isOwn(file) || issuers.length === 0 ? all : issuers).map(({ validTo }) =>
      Date.parse(validTo),
    );
    const expires = ends.length === 0 ? undefined : (isOwn(file) ? Math.min : Math.max)(...ends);
    return { file: onHost, expires, tracked: answers('tracked').includes(String(index)) };
  });
}

function readVolume(line: string, logical: string[]): Volume | undefined {
  const [, device, type, size, free, mount = ''] =
    /^(.+?) +(\S+) +(\d+) +\d+ +(-?\d+) +\S+ +(\/.*)$/.exec(line) ?? [];
  if (device === undefined) return undefined;
  const kind = logical.includes(device) ? 'lvm' : type === 'tmpfs' ? 'tmpfs' : 'other';
  return { device, mount, kind, bytes: Number(size) * 1024, freeBytes: Math.max(0, Number(free)) * 1024 };
}

/** As the agent would choose it: on the VIP's network, and not the VIP. */
function findAddress(networks: string[], vip: string): string | undefined {
  const family = isIP(vip) === 6 ? 'ipv6' : 'ipv4';
  return networks
    .map((network) => network.split('/'))
    .find(([address = '', length = '']) => {
      if (!isIP(address) || isIP(address) !== isIP(vip) || !/^\d+$/.test(length)) return false;
      const [itself, beside] = [new BlockList(), new BlockList()];
      itself.addAddress(address, family);
      beside.addSubnet(address, Number(length), family);
      return beside.check(vip, family) && !itself.check(vip, family);
    })?.[0];
}

function readChain(line: string): Chain[] {
  const [family = '', table = '', name = '', hook] = line.split(' ');
  return hook === 'input' || hook === 'output' ? [{ family, table, name, hook }] : [];
}

function readBaton(line = ''): NodeFacts['baton'] {
  const [, version = '', kind, path = ''] = /^(\d\S*) (\w+) (\/.*)$/.exec(line) ?? [];
  const form = (['deb', 'rpm', 'npm', 'file'] as const).find((each) => each === kind);
  return form && { version, form, path };
}

function readFiles(answers: Answers, spec: NodeSpec): NodeFacts['files'] {
  const databases = spec.databases.map(({ file }, index) => {
    const [size] = answers(`size${index}`);
    const volume = readVolume(answers(`volume${index}`)[0] ?? '', answers('lvm'));
    return { file, bytes: size ? Number(size) : undefined, volume };
  });
  return { databases, certificates: readCertificates(answers, spec) };
}

export function readFacts(answers: Answers, spec: NodeSpec | undefined, member?: Member): NodeFacts {
  const units = readUnits(answers);
  return {
    units: units.error === undefined ? judgeUnits(units, spec, member) : { error: units.error },
    selinux: readSelinux(answers),
    baton: readBaton(answers('baton')[0]),
    agentVersion: answers('agent')[0],
    files: spec && answers('files').length > 0 ? readFiles(answers, spec) : undefined,
    address: member?.report?.address ?? (spec && findAddress(answers('address'), spec.vip)),
    listening: answers('listening').map(Number),
    firewall: {
      manager: (['firewalld', 'ufw', 'iptables'] as const).find((each) => answers('manager').includes(each)),
      chains: answers('chain').sort().flatMap(readChain),
    },
  };
}

export function readPortProbe(line = ''): PortProbe['result'] {
  if (line === '0') return 'open';
  if (line.includes('Connection refused')) return 'refused';
  return /^124\b|No route|unreachable|timed out|not permitted|Permission denied/.test(line)
    ? 'blocked'
    : 'unknown';
}
