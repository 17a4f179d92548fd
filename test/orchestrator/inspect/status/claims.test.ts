import { expect, test } from 'vitest';
import { diagnose } from '../../../../orchestrator/inspect/status/decide/diagnose';
import { formatStatus } from '../../../../orchestrator/inspect/status/format';
import { Status } from '../../../../schemas/status';
import { buildClaim as claim } from '../../operations/switchover/build';
import { buildCluster, HEALTHY } from '../../observed';

test('a satisfied hold, and a claim that it overrules, are shown and are no problem', () => {
  const status = diagnose(
    buildCluster(HEALTHY, { claims: [claim('update from n1'), claim('maintenance to n1')] }),
  );
  expect(Status.parse(status)).toMatchObject({ health: 'healthy', converged: true });
  expect(formatStatus(status).slice(-3)).toEqual([
    'CLAIM        KIND    MASTER  BY   SATISFIED',
    'maintenance  hold    on n1   ada  yes: the master is on n1',
    'update       update  off n1  ada  no: the master is held on n1 by claim maintenance',
  ]);
});

test.for([
  ['hand-over', false, { claims: [claim('a to n2')] }],
  ['claim-unmet', true, { claims: [claim('a to n2', { tries: 3 })] }],
  ['claims-unreadable', true, { claimsUnreadable: true }],
])('%s makes the cluster degraded', ([code, converged, changes]) => {
  expect(diagnose(buildCluster(HEALTHY, changes as object))).toMatchObject({
    health: 'degraded',
    converged,
    problems: [{ code }],
  });
});
