import { findReplica } from '../../../../agents/lib/cib/bundle';
import type { Observation } from '../../../backends/pacemaker/observe';
import { joinWords } from '../../../core/decide/shell-words';
import { Refusal } from '../../../core/exit';
import { Nodes } from '../../../nodes/nodes';
import type { Login } from '../../../nodes/ssh';
import type { NoAnswer } from '../../../nodes/supervised';

export const HOST_TIMEOUT = 120_000;

export class HostError extends Error {}

export function failureOn(node: string, { began, error }: NoAnswer): Error {
  if (began) return new HostError(`${node}: ${error}`);
  const why = `ssh must work on every host with no prompt (see --ssh-user, --sudo); ${node}: ${error}`;
  return new Refusal({ code: 'no-login', why });
}

/** Runs a bash command line on a host and gives its standard output. */
export async function runOnHost(node: string, login: Login, line: string): Promise<string> {
  const answer = await new Nodes(login).ask(node, line, HOST_TIMEOUT);
  if ('said' in answer) return answer.said;
  throw failureOn(node, answer);
}

export const nameContainer = ({ cib, resource }: Observation, host: string): string =>
  findReplica(cib, resource.id, host)?.container ?? '';

export const inContainer = (container: string, ...words: string[]): string =>
  joinWords(['podman', 'exec', '--user=0', container, ...words]);
