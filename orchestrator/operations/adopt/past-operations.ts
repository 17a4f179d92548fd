import { isInstanceOf, listResourceHistories } from '../../../agents/lib/cib/status';
import type { Cib } from '../../backends/pacemaker/cib';
import type { PastOperation } from './decide/waits';

export function listPastOperations(cib: Cib, resource: string): PastOperation[] {
  return listResourceHistories(cib)
    .filter((history) => isInstanceOf(history.resource, resource))
    .flatMap(({ node, provider, results }) =>
      results
        // A failure is shown until it is cleaned up, whatever has happened since.
        .filter(({ entry }) => entry !== 'last_failure')
        .map(({ transitionKey: key, recurring, pending }) => ({ node, provider, key, recurring, pending })),
    );
}
