import { expect, test } from 'vitest';
import { isServerRunning } from '../../../agents/member/actions/daemons/servers';

/** A server answers on the socket. `pid` is what the member finds of its own from then on. */
function askBeside(pid: number | undefined) {
  let found: number | undefined;
  const control = () => Promise.resolve((found = pid));
  const member = { processes: { find: () => found }, servers: { control } };
  return isServerRunning(member as never, { key: 'sb', name: 'OVN_Southbound' } as never);
}

test("a server that the watcher starts in the middle of a monitor is not taken for someone else's", async () => {
  expect(await askBeside(7)).toBe(true);
  await expect(askBeside(undefined)).rejects.toThrow('that Baton did not start serves OVN_Southbound');
});
