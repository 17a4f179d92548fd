import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parseCib } from '../../../../agents/lib/cib/cib';
import { findResource } from '../../../../orchestrator/backends/pacemaker/resource';
import { awaitHandOvers, readSite } from '../../../../orchestrator/backends/pacemaker/site';
import { buildCib, buildClone, useCib } from '../../cib-file';
import { buildPromotion } from '../../history';
import { buildCluster, buildMember, buildReport } from '../../observed';

const recordOf = (node: string, term: number) => ({
  [`baton-history-ovn.${node}`]: { format: 1, events: buildPromotion(node, term, term * 1000, term * 1100) },
});
const buildWith = (records) => buildCib({ resources: buildClone('ovn'), records });
const atTerm = (term: number) => ({
  ...buildCluster(),
  resource: 'ovn',
  members: [{ ...buildMember('n1', 'master'), report: buildReport({}, { term }) }],
  floor: { format: 1 as const, term: term + 1, spare: [], positions: {}, holders: [] },
});

test("the site is this node's files, the list of clients beside them, and the history", async () => {
  const folder = mkdtempSync(join(tmpdir(), "baton it's "));
  vi.stubEnv('OVN_DBDIR', folder);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
  const cib = parseCib(buildWith(recordOf('n2', 2)).text);
  const read = () => readSite({ cib, resource: findResource(cib, undefined), cluster: buildCluster() });
  expect(await read()).toEqual({
    isBundle: false,
    databases: [{}, {}],
    probeMilliseconds: 5000,
    handOvers: [{ to: 'n2', term: 2, converted: false, noMasterMilliseconds: 200 }],
  });

  mkdirSync(join(folder, 'baton'));
  writeFileSync(join(folder, 'ovnnb_db.db'), 'x'.repeat(10));
  writeFileSync(join(folder, 'ovnsb_db.db'), 'x'.repeat(20));
  const clients = { 6641: [], 6642: ['192.0.2.1:4000', '192.0.2.2:4000'] };
  writeFileSync(join(folder, 'baton/ovnnb_db.db.clients.json'), JSON.stringify(clients));
  expect((await read()).databases).toEqual([
    { bytes: 10, clients: 0 },
    { bytes: 20, clients: 2 },
  ]);
});

test('the hand-overs between two looks are waited for, and earlier ones are left out', async () => {
  const file = useCib(buildWith(recordOf('n2', 2)));
  expect(await awaitHandOvers(atTerm(2), atTerm(2))).toEqual([]);
  const waiting = awaitHandOvers(atTerm(2), atTerm(3));
  setTimeout(() => writeFileSync(file, buildWith({ ...recordOf('n2', 2), ...recordOf('n3', 3) }).text), 50);
  expect(await waiting).toMatchObject([{ to: 'n3', noMasterMilliseconds: 300 }]);

  writeFileSync(file, 'no CIB');
  expect(await awaitHandOvers(atTerm(2), atTerm(3))).toEqual([]);
});
