import { expect, test } from 'vitest';
import { parseCib } from '../../../../agents/lib/cib/cib';
import { specifyResource } from '../../../../orchestrator/backends/pacemaker/databases';
import { findResource } from '../../../../orchestrator/backends/pacemaker/resource';
import { IC_PARAMETERS } from '../../../agents/profiles/ovsdb-set/inventory';
import { buildCib, buildClone } from '../../cib-file';

function buildSet(id: string, parameters: object = IC_PARAMETERS, provider = 'baton') {
  const pairs = Object.entries(parameters).map(
    ([name, value]) => `<nvpair id="${id}-${name}" name="${name}" value="${value}"/>`,
  );
  return buildClone(id, provider)
    .replace('ovndb-servers', 'ovsdb-set')
    .replace(/<nvpair[^>]*master_ip[^>]*>/, pairs.join(''));
}

function find(resources: string, name?: string) {
  const { text } = buildCib({ resources });
  return findResource(parseCib(text), name);
}

const namesOf = (resource) => specifyResource(resource).databases.map(({ name }) => name);

test('the only resource is chosen, of either agent', () => {
  expect(namesOf(find(buildSet('ic')))).toEqual(['OVN_IC_Northbound', 'OVN_IC_Southbound']);
  const foreign = buildSet('theirs', IC_PARAMETERS, 'other');
  expect(namesOf(find(buildClone('ovn') + foreign))).toEqual(['OVN_Northbound', 'OVN_Southbound']);
});

test('one of several is never guessed', () => {
  const both = buildClone('ovn') + buildSet('ic');
  expect(() => find(both)).toThrow('choose a resource with --resource: ovn (in ovn-clone), ic (in ic-clone)');
  expect(() => find(both, 'ix')).toThrow('ovndb-servers or ovsdb-set resource named "ix"');
  expect(find(both, 'ic-clone')).toMatchObject({ id: 'ic', type: 'ovsdb-set', agent: 'baton' });
});

test('a wrong parameter is named', () => {
  const resource = find(buildSet('ic', { ...IC_PARAMETERS, ports: '6645' }));
  expect(() => specifyResource(resource)).toThrow('cannot reach ic: ports must have one entry for each');
});
