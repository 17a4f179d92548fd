import { joinForLogin, joinWords } from '../../core/decide/shell-words';
import { findAddress, type Login } from '../../nodes/ssh';
import { findGateway, isLive } from '../../nodes/tools';
import type { Mend, Step } from './decide/mend';

/** They are in sbin, which a member of haclient seldom has on the PATH. */
const PACEMAKERS = /^(cibadmin|crm_\w+|attrd_updater|pcs)$/;

function spellOnNode(node: string, words: string[], { sshUser, sudo }: Login): string {
  const remote = [...(sudo ? ['sudo'] : []), ...words];
  // The node's shell splits the words a second time.
  const line = joinForLogin(remote);
  const needsQuotes = line !== remote.join(' ');
  const login = joinWords(['ssh', ...(sshUser ? ['-l', sshUser] : []), findAddress(node)]);
  const quoted = /["$`\\!]/.test(line) ? joinWords([line]) : `"${line}"`;
  return `${login} ${needsQuotes ? quoted : line}`;
}

function spellOutside(words: string[], gateway: string, login: Login): string {
  const [program = '', ...rest] = words;
  const { sshUser, sudo } = login;
  if (PACEMAKERS.test(program))
    return spellOnNode(gateway, [sudo ? program : `/usr/sbin/${program}`, ...rest], login);
  const access = ['--via', gateway, ...(sshUser ? ['--ssh-user', sshUser] : []), ...(sudo ? ['--sudo'] : [])];
  return joinWords(program === 'baton' ? [...words, ...access] : words);
}

function spellStep({ words, node, input }: Step, login: Login, gateway: string | undefined): string {
  // pcs ignores CIB_file, and would change the live cluster instead.
  if (words[0] === 'pcs' && !isLive()) return `pcs \${CIB_file:+-f "$CIB_file"} ${joinWords(words.slice(1))}`;
  if (node !== undefined) return `${spellOnNode(node, words, login)}${input ? ` < ${input}` : ''}`;
  return gateway === undefined ? joinWords(words) : spellOutside(words, gateway, login);
}

/** One line for the shell that doctor was run in, whatever the login shell on a node. */
export const spellMend = (mend: Mend, login: Login, gateway = findGateway()): string =>
  mend.map((step) => spellStep(step, login, gateway)).join(' && ');
