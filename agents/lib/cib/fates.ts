import type { Fates } from '../protocol/observed';
import { readXml, select } from './xml';

/** From crm_mon's XML. The CIB does not tell a node that was fenced from one that was shut down. */
export function readFates(text: string): Fates {
  const root = readXml(text, "crm_mon's output");
  const lost = select(root, 'nodes', 'node')
    .map(({ attributes }) => attributes)
    .filter(
      ({ online, unclean, expected_up }) => online === 'false' && [unclean, expected_up].includes('true'),
    )
    .flatMap(({ name }) => name ?? []);
  const fencings = select(root, 'fence_history', 'fence_event')
    .map(({ attributes }) => attributes)
    .filter(({ status, action }) => status === 'success' && action !== 'on')
    .map(({ target = '', action = '', completed = '', client = '', origin = '' }) => ({
      node: target,
      action,
      time: Date.parse(completed),
      asker: client.startsWith('pacemaker-controld')
        ? undefined
        : `${client.replace(/\.\d+$/, '')} on ${origin}`,
    }));
  return { lost, fencings };
}
