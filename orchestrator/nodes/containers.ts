import { Refusal } from '../core/exit';
import { joinWords } from '../core/decide/shell-words';
import { Nodes } from './nodes';
import type { Login } from './ssh';

const TIMEOUT = 120_000;

export class HostError extends Error {}

/** Runs a bash command line on a host and gives its standard output. */
export async function runOnHost(node: string, login: Login, line: string): Promise<string> {
  const answer = await new Nodes(login).ask(node, line, TIMEOUT);
  if ('said' in answer) return answer.said;
  if (answer.began) throw new HostError(`${node}: ${answer.error}`);
  throw new Refusal({
    code: 'no-login',
    why: `ssh must work on every host with no prompt (see --ssh-user, --sudo); ${node}: ${answer.error}`,
  });
}

export const inContainer = (container: string, ...words: string[]): string =>
  joinWords(['podman', 'exec', '--user=0', container, ...words]);
