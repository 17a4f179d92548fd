import { joinForLogin } from '../core/decide/shell-words';

/** How to log in to a node. A command's options will do. */
export interface Login {
  sshUser?: string;
  sudo?: boolean;
}

/** How ssh exits when it has lost the node, or never reached it. */
export const SSH_FAILED = 255;

const addresses = new Map<string, string>();

/** From now on `node` is reached at `address`, since a RAFT member's name need not resolve. */
export function setAddress(node: string, address: string): void {
  addresses.set(node, address);
}

export const findAddress = (node: string): string => addresses.get(node) ?? node;

/** The line that has any login shell run exactly these words. */
export const buildLoginLine = ({ sudo }: Login, words: string[]): string =>
  joinForLogin([...(sudo ? ['sudo', '-n', '--'] : []), ...words]);

/** The command that hands `line` to the login shell on `host`, and never prompts. */
export function buildSsh(host: string, { sshUser }: Login, options: string[], line: string): string[] {
  return [
    ...['ssh', '-T'],
    ...['BatchMode=yes', 'ConnectTimeout=10', ...options].flatMap((option) => ['-o', option]),
    ...(sshUser ? ['-l', sshUser] : []),
    ...['--', findAddress(host), line],
  ];
}
