import { expect, test } from 'vitest';
import { parseCib } from '../../../../agents/lib/cib/cib';
import { explainReported } from '../../../../orchestrator/backends/pacemaker/reported-failures';
import { buildCib } from '../../cib-file';

const event = { time: '1970-01-01T00:01:40.900Z', node: 'n1', who: 'agent', what: 'failure', result: '' };
const UNEXPLAINED = 'a daemon died, or someone ran crm_resource --fail';

test.each([
  ['asyncmon', 'Simulated failure', 100, 'the Southbound server died'],
  ['asyncmon', 'Simulated failure', 101, 'the Southbound server died'],
  ['asyncmon', 'Simulated failure', 99, UNEXPLAINED],
  ['asyncmon', 'Simulated failure', 200, UNEXPLAINED],
  ['monitor', 'not running', 200, 'every database server died'],
  ['monitor', 'ovn-northd died', 100, 'ovn-northd died'],
])('%s with "%s" in second %i, and a death in second 100: %s', (action, reason, second, shown) => {
  const { text } = buildCib({
    records: {
      'baton-history-ovn.n1': { format: 1, events: [{ ...event, why: 'the Southbound server died' }] },
    },
    states: {
      n1: `<lrm><lrm_resources><lrm_resource id="ovn">
        <lrm_rsc_op operation_key="ovn_${action}_0" last-rc-change="${second}"/>
      </lrm_resource></lrm_resources></lrm>`,
    },
  });
  const cib = parseCib(text);
  expect(explainReported(cib, 'ovn', { key: '', node: 'n1', action, reason })).toMatchObject({
    action: 'monitor',
    reason: shown,
  });
});
