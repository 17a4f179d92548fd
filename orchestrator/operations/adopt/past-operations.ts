import { select, type XmlElement } from '../../../agents/lib/cib/xml';
import type { Cib } from '../../backends/pacemaker/cib';
import { idOf } from '../../backends/pacemaker/resource';
import type { PastOperation } from './decide/waits';

export function listPastOperations({ root }: Cib, resource: string): PastOperation[] {
  const isInstance = (history: XmlElement): boolean => idOf(history).replace(/:\d+$/, '') === resource;
  return select(root, 'status', 'node_state').flatMap((state) =>
    select(state, 'lrm', 'lrm_resources', 'lrm_resource')
      .filter(isInstance)
      .flatMap((history) =>
        select(history, 'lrm_rsc_op')
          // A failure is shown until it is cleaned up, whatever has happened since.
          .filter((entry) => !idOf(entry).endsWith('_last_failure_0'))
          .map(({ attributes }) => ({
            node: state.attributes.uname ?? '',
            provider: history.attributes.provider,
            key: attributes['transition-key'] ?? '',
            recurring: Number(attributes.interval) > 0,
            pending: attributes['op-status'] === '-1',
          })),
      ),
  );
}
