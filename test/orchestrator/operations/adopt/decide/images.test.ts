import { expect, test } from 'vitest';
import { judgeHosts } from '../../../../../orchestrator/operations/adopt/decide/images';

function host(
  node,
  { running = 'old', lockId = '1:2', schema = 's', hasStockAgent = true, problems = [] } = {},
) {
  const database = {
    file: '/etc/ovn/nb.db',
    lock: 'lock',
    lockId,
    schemaFile: 'schema',
    schemaSha256: schema,
  };
  return {
    node,
    tagged: 'new',
    running,
    trial: { format: 1 as const, problems, hasStockAgent, databases: [database] },
    present: [{ lockId: '1:2', schemaSha256: 's' }],
    problems: [],
  };
}
const stopped = (node) => ({ node, tagged: 'new', problems: [] });

test('every backup that does not run the new image tries it first', () => {
  const hosts = [host('a'), host('b'), host('c', { running: 'new' }), stopped('d')];
  expect(judgeHosts(hosts, 'a')).toEqual({ kind: 'fit', restart: ['b', 'd'], converts: false });
});

test.each([
  ['unknown-server', { lockId: '1:3' }],
  ['no-agent', { hasStockAgent: false }],
  ['schema-skew', { schema: 't' }],
  ['disk-tight', { problems: [{ code: 'disk-tight', why: 'no room' }] }],
])('%s is refused, for every host at once', (code, fault) => {
  const verdict = judgeHosts([host('a', fault as never), host('b'), host('c', fault as never)], 'a');
  expect(verdict).toMatchObject({ code, why: expect.stringMatching(/^a: .*\n {2}c: .*$/) });
});

test('a file that neither container has is no match', () => {
  const blind = host('a');
  delete (blind.trial.databases[0] as { lockId?: string }).lockId;
  expect(judgeHosts([{ ...blind, present: [{ schemaSha256: 's' }] }], 'a')).toMatchObject({
    code: 'unknown-server',
  });
});

test('a master that has lost its backups may be adopted into new schemas', () => {
  const hosts = [stopped('a'), host('b', { schema: 't' }), stopped('c')];
  expect(judgeHosts(hosts, 'b')).toEqual({ kind: 'fit', restart: [], converts: true });
});

test('the tag must stand for one image on every host', () => {
  expect(judgeHosts([host('a'), { ...stopped('b'), tagged: 'other' }], 'a')).toMatchObject({
    code: 'images-differ',
  });
});
