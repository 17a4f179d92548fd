import type * as z from 'zod/mini';
import { takeAdoptionStep } from '../../../agents/node/adoption/take-step';
import { tryImage } from '../../../agents/node/adoption/image-trial';
import { NodeRequest, TrialRequest } from '../../../schemas/adoption';
import { formatRecord, readRecord, valueOf } from '../../../schemas/record';
import { readCib } from '../../backends/pacemaker/cib';
import { UsageError } from '../../core/exit';
import { print } from '../../core/terminal/print';
import { ANSWER_MARK } from '../../nodes/baton';
import { readOvnParameters } from './configuration';
import { requireTurn } from './run';

function requireRequest<T>(definition: z.ZodMiniType<T>, text: string): T {
  const request = valueOf(readRecord(definition, text));
  if (!request) throw new UsageError('this version of Baton cannot read the request');
  return request;
}

/** One step of `baton adopt`, on this node. */
export async function serveStep(text: string): Promise<void> {
  const request = requireRequest(NodeRequest, text);
  const answer = await takeAdoptionStep(request, readOvnParameters(request.parameters), async (token) =>
    requireTurn(await readCib(), { resource: request.resource, token }),
  );
  print(`${ANSWER_MARK}${formatRecord({ format: 1, ...answer })}${ANSWER_MARK}`);
}

/** The trial of a bundle's new image, in a container of it. */
export async function serveTrial(text: string): Promise<void> {
  const request = requireRequest(TrialRequest, text);
  print(formatRecord({ format: 1, ...(await tryImage(request, readOvnParameters(request.parameters))) }));
}
