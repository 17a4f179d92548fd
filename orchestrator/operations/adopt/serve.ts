import { takeAdoptionStep } from '../../../agents/node/adoption/take-step';
import { tryImage } from '../../../agents/node/image-trial';
import { NodeRequest } from '../../../schemas/adoption';
import { TrialRequest } from '../../../schemas/image-trial';
import { formatRecord, readRecord, valueOf } from '../../../schemas/record';
import { readCib } from '../../backends/pacemaker/cib';
import { CommandError, Exit } from '../../core/exit';
import { print } from '../../core/terminal/print';
import { interpret } from './configuration';
import { ANSWER_MARK } from '../../nodes/baton';
import { requireTurn } from './record';

function requireRequest<T>(request: T | undefined): T {
  if (!request) throw new CommandError(Exit.usage, 'this version of Baton cannot read the request');
  return request;
}

/** One step of `baton adopt`, on this node. */
export async function serveStep(text: string): Promise<void> {
  const request = requireRequest(valueOf(readRecord(NodeRequest, text)));
  const answer = await takeAdoptionStep(request, interpret(request.parameters), async (token) =>
    requireTurn(await readCib(), request.resource, token),
  );
  print(`${ANSWER_MARK}${formatRecord({ format: 1, ...answer })}${ANSWER_MARK}`);
}

/** The trial of a bundle's new image, in a container of it. */
export async function serveTrial(text: string): Promise<void> {
  const request = requireRequest(valueOf(readRecord(TrialRequest, text)));
  print(formatRecord({ format: 1, ...(await tryImage(request)) }));
}
