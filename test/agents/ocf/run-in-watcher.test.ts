import { afterEach, expect, test, vi } from 'vitest';
import { Deadline } from '../../../agents/lib/system/deadline';
import { Ocf, OcfError } from '../../../agents/ocf/exit-codes';
import { readInvocation } from '../../../agents/ocf/invocation';
import { DECLINED, runInWatcher } from '../../../agents/ocf/run-in-watcher';

afterEach(() => vi.restoreAllMocks());

const never = () => new Promise<boolean>(() => undefined);

/** `events` has, in order, what the launcher is told and how the process ends. */
function begin(act: Parameters<typeof runInWatcher>[3], timeoutMilliseconds = 60_000) {
  const events: string[] = [];
  vi.spyOn(process, 'exit').mockImplementation((code) => events.push(`exit ${code}`) as never);
  vi.spyOn(process, 'kill').mockImplementation((pid, name) => (events.push(`${name} ${pid}`), true));
  const log = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const launcher = new AbortController();
  const answer = (text: string) => Promise.resolve(void events.push(`answer ${text}`));
  const context = { invocation: readInvocation({}), deadline: Deadline.after(1), log };
  const ended = runInWatcher(context, 'promote', { timeoutMilliseconds, gone: launcher.signal, answer }, act);
  return { events, launcher, ended };
}

test("the action has the launcher's time, and the process outlives its success", async () => {
  const { events, launcher, ended } = begin(({ deadline }) => Promise.resolve(deadline.left > 30_000));
  await ended;
  launcher.abort();
  expect(events).toEqual(['answer 0']);
});

test('an action that has not begun is left to the launcher', async () => {
  const { events, ended } = begin(() => Promise.resolve(false));
  await ended;
  expect(events).toEqual([`answer ${DECLINED}`]);
});

test('a failure gives its code and one line of reason, and ends the process', async () => {
  const { events, ended } = begin(() => Promise.reject(new OcfError(Ocf.notRunning, 'no server\nruns')));
  await ended;
  expect(events).toEqual(['answer 7 no server runs', 'exit 7']);
});

test('an action that overruns ends the process', async () => {
  const { events, ended } = begin(never, 50);
  await ended;
  expect(events).toEqual(['answer 1 promote did not finish within its timeout of 0.05 s', 'exit 1']);
});

test("the launcher's death kills the whole process group", () => {
  const { events, launcher } = begin(never);
  launcher.abort();
  expect(events).toEqual([`SIGKILL ${-process.pid}`]);
});

test('after an early success, the launcher may go while the rest is done', async () => {
  const { events, launcher, ended } = begin(async (_, succeed) => {
    await succeed();
    launcher.abort();
    events.push('the rest');
    return true;
  });
  await ended;
  expect(events).toEqual(['answer 0', 'the rest']);
});
