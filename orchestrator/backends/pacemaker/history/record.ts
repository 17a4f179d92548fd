import { storing } from '../../../../agents/lib/cib/records';
import { commandsKey } from '../../../../schemas/command-history';
import { addCommand, recordingIn } from '../../../nodes/history';
import { editCib } from '../cib';
import { maskNode } from '../decide/mask-node';
import { readHistory } from './read';

export const recordOutcome = recordingIn(({ resource, forgotten }, event) => {
  const name = commandsKey(resource);
  const kept = forgotten === undefined ? event : maskNode(event, forgotten);
  return editCib((cib) => [storing(cib, resource, name, addCommand(readHistory(cib, name), name, kept))]);
});
