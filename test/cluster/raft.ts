// Steps on a RAFT lab, for the tests of what status and doctor say of it.
import { expect } from 'vitest';
import { formatStatus } from '../../orchestrator/inspect/status/format';
import type { Lab } from '../../orchestrator/lab/lab';
import { Diagnosis } from '../../schemas/doctor';
import { Status } from '../../schemas/status';
import { eventually } from './steps';

export const run = (lab: Lab, machine: string, line: string) =>
  lab.exec(machine, ['sh', '-c', line], { reject: false });

const name = ({ code, node }: { code: string; node: string | null }) => `${code} ${node ?? ''}`.trim();

/** Waits until `baton status` on `machine` finds exactly these kinds of problem, each as its code and its node. */
export const awaitProblems = (lab: Lab, machine: string, expected: string[], options = '') =>
  eventually(async () => {
    const { stdout, stderr, exitCode } = await run(lab, machine, `baton status --json ${options}`);
    expect(stdout, stderr).not.toBe('');
    const status = Status.parse(JSON.parse(stdout));
    expect([...new Set(status.problems.map(name))], formatStatus(status).join('\n')).toEqual(expected);
    return { ...status, exitCode };
  }, 25_000);

export async function examine(lab: Lab, machine: string, options = '') {
  const { stdout, stderr } = await run(lab, machine, `baton doctor --json ${options}`);
  expect(stdout, stderr).not.toBe('');
  const diagnosis = Diagnosis.parse(JSON.parse(stdout));
  return { ...diagnosis, found: diagnosis.findings.map(name) };
}
