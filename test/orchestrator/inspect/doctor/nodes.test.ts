import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import type { MemberSpec } from '../../../../agents/lib/protocol/spec';
import type { Resource } from '../../../../orchestrator/backends/pacemaker/resource';
import { splitAnswers } from '../../../../orchestrator/core/decide/answers';
import { checkCertificates } from '../../../../orchestrator/inspect/doctor/decide/certificates';
import { checkDisk } from '../../../../orchestrator/inspect/doctor/decide/disk';
import { checkPeerPorts } from '../../../../orchestrator/inspect/doctor/decide/peer-ports';
import { compareVersions } from '../../../../orchestrator/inspect/doctor/decide/software';
import { listCertificates, scriptFacts } from '../../../../orchestrator/inspect/doctor/node-script';
import { readFacts } from '../../../../orchestrator/inspect/doctor/read-facts';
import { spellMend } from '../../../../orchestrator/inspect/doctor/spell-mend';
import { makeAuthority } from '../../../pki';
import { buildCluster } from '../../observed';

const DAY = 86_400_000;

function judge(check, facts, more = {}) {
  const visits = ['n1', 'n2'].map((node, index) => ({
    node,
    facts: {
      address: `192.0.2.${index + 1}`,
      listening: [],
      firewall: { chains: [] },
      files: { databases: [], certificates: [] },
      ...(index ? facts : {}),
    },
  }));
  const seen = {
    cluster: buildCluster(undefined, { now: 0 }),
    spec: { databases: [{ tls: {} }] },
    visits,
    portProbes: [],
    ...more,
  };
  return check(seen).map(({ kind, code, mend }) => [code ?? kind, mend && spellMend(mend, {})]);
}

test.skipIf(!existsSync('/usr/bin/openssl'))(
  'the script reads files of any name, and lets no key out (needs openssl)',
  () => {
    const folder = mkdtempSync(join(tmpdir(), `baton it's $(x) "a"-`));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const tls = makeAuthority(folder).issue('n1', { days: 400 });
    appendFileSync(tls.certificate, readFileSync(tls.privateKey));
    // An authority that issued nothing of ours may have expired.
    appendFileSync(
      tls.caCertificate,
      readFileSync(makeAuthority(folder, 'other').issue('old', { days: -1 }).certificate),
    );
    writeFileSync(join(folder, 'a.db'), '12345');
    const databases = [
      { name: 'A', file: join(folder, 'a.db'), tls },
      { name: 'B', file: join(folder, 'gone/b.db'), tls: { ...tls, certificate: join(folder, 'gone.pem') } },
    ];
    const member = { databases, vip: '192.0.2.100' } as MemberSpec;
    const spec = { ...member, certificates: listCertificates(member) };
    const script = scriptFacts({ agent: 'baton', parent: { kind: 'clone' } } as Resource, spec);
    const said = execFileSync('bash', ['-c', script], { encoding: 'utf8', stdio: 'pipe' });
    expect(said).not.toContain(readFileSync(tls.privateKey, 'utf8').split('\n')[1]);
    const { files } = readFacts(splitAnswers(said), spec);
    expect(files!.databases).toMatchObject([
      { bytes: 5, volume: { freeBytes: expect.any(Number) } },
      { bytes: undefined, volume: undefined },
    ]);
    const [own, authority, missing] = files!.certificates.map(
      ({ expires }) => expires && Math.round((expires - Date.now()) / DAY),
    );
    expect([own, authority! > 0, missing]).toEqual([400, true, undefined]);
  },
);

test("a mend's words reach the node's program as they are", () => {
  const word = fc.string({ unit: fc.constantFrom(...Array.from(`a '"$\`\\!;*{<\n`)) });
  fc.assert(
    fc.property(fc.array(word, { minLength: 1, maxLength: 3 }), (words) => {
      const line = spellMend([{ node: 'n1', words: ['printf', '%s|', ...words] }], {});
      // ssh joins its words, and has a shell split them again.
      const said = execFileSync('sh', ['-c', `again() { sh -c "$*"; }; ${line.replace('ssh n1', 'again')}`], {
        encoding: 'utf8',
      });
      expect(said).toBe(words.map((each) => `${each}|`).join(''));
    }),
    { seed: 1, numRuns: 60 },
  );
});

test.each([
  [-1, 'certificate-expired'],
  [0, 'certificate-expiring'],
  [29.9, 'certificate-expiring'],
  [30, undefined],
  [undefined, 'certificate-unreadable'],
])('a certificate with %s days left: %s', (days, code) => {
  const certificates = [
    { file: '/pki/a.pem', expires: days === undefined ? days : days * DAY, tracked: false },
  ];

  expect(judge(checkCertificates, { files: { certificates } })).toEqual(
    code ? [[code, 'ssh n2 dd status=none of=/pki/a.pem < NEW_CERTIFICATE']] : [],
  );
});

test('databases on one volume share its room', () => {
  const on = (freeBytes, kind = 'lvm') => {
    const volume = { device: '/dev/mapper/vg-var', mount: '/var', kind, bytes: 1e9, freeBytes };
    return judge(checkDisk, { files: { databases: [10e6, 50e6].map((bytes) => ({ bytes, volume })) } });
  };
  expect(on(200e6)).toEqual([]);
  expect(on(190e6)).toEqual([['disk-short', 'ssh n2 lvextend --resizefs --size +20m /dev/mapper/vg-var']]);
});

test.each([
  ['refused', [], {}, ['unchecked', undefined]],
  ['refused', [6643], {}, ['peer-port-closed', undefined]],
  ['unknown', [6643], {}, ['unchecked', undefined]],
  [
    'blocked',
    [],
    { manager: 'firewalld' },
    ['peer-port-closed', expect.stringMatching(/source address=192.0.2.1 port port=6643.* && .*--permanent/)],
  ],
  [
    'blocked',
    [],
    { chains: [{ family: 'ip', table: 'filter', name: 'INPUT', hook: 'input' }] },
    ['peer-port-closed', 'ssh n2 iptables -I INPUT -s 192.0.2.1 -p tcp -m multiport --dports 6643 -j ACCEPT'],
  ],
])('a port that is %s, with %j listening, behind %j', (result, listening, firewall, expected) => {
  const portProbes = [{ from: 'n1', to: 'n2', port: 6643, result }];
  expect(judge(checkPeerPorts, { listening, firewall: { chains: [], ...firewall } }, { portProbes })).toEqual(
    [expected],
  );
});

test("a node that was not measured is judged by its member's report", () => {
  const cluster = buildCluster();
  cluster.members[2]!.report!.problems = [{ code: 'disk-tight', why: 'little is free' }];
  expect(judge(checkDisk, {}, { cluster, visits: { skipped: 'saved' } })).toEqual([
    ['disk-short', 'ssh n3 rm -- UNNEEDED_FILES'],
    ['unchecked', undefined],
  ]);
});

test('versions are in the order of their releases', () => {
  const versions = ['0.9.0', '0.10.0-rc.2', '0.10.0-rc.10', '0.10.0', '1.0.0'];
  expect([...versions].reverse().sort(compareVersions)).toEqual(versions);
});
