import { expect, test } from 'vitest';
import { diagnose } from '../../../../../orchestrator/inspect/status/decide/diagnose';
import { nameResource } from '../../../../../orchestrator/inspect/status/decide/name-resource';
import { buildCluster } from '../../../observed';

test("only baton's own commands are given the resource", () => {
  const mends = ['baton salvage', 'ssh n2 baton schema diff', 'pcs cluster start n2', null];
  const problems = mends.map((mend) => ({ code: 'x', node: null, why: '', mend }));
  const status = nameResource({ ...diagnose(buildCluster()), resource: 'ic', problems });
  expect(status.problems.map(({ mend }) => mend)).toEqual([
    'baton salvage --resource ic',
    'ssh n2 baton schema diff --resource ic',
    'pcs cluster start n2',
    null,
  ]);
  expect(nameResource(status)).toEqual(status);
});
