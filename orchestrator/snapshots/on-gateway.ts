import type * as z from 'zod/mini';
import { Refusal } from '../core/exit';
import { callGateway, type GatewayCall } from '../nodes/baton';
import type { Login } from '../nodes/ssh';

const LIMIT = 24 * 3_600_000;

/** Has the gateway run one of `baton snapshot`'s commands, for what needs a node's files or listeners. */
export function runOnGateway<T>(
  answer: z.ZodMiniType<T>,
  [verb = '', ...operands]: string[],
  options: GatewayCall<T>['options'],
  { sshUser, sudo }: Login,
): Promise<T> {
  return callGateway({
    command: ['snapshot', verb],
    options: { ...options, 'ssh-user': sshUser, sudo },
    operands,
    answer,
    timeout: LIMIT,
    explain: ({ message }) =>
      /baton is not installed|unknown command '/.test(message)
        ? new Refusal({ code: 'no-baton', why: 'the gateway has no baton that knows this command' })
        : undefined,
  });
}
