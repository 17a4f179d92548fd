import { join } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';

/** A PATH on which there is no program, so no `node` either. */
export const NO_PROGRAMS = { PATH: '/nonexistent' };

/** Runs an action that reaches the agent's own code, and neither the host nor a cluster. */
export async function expectAgentRuns(ocfRoot: string) {
  const validate = (address: string) =>
    execa(join(ocfRoot, 'resource.d/baton/ovndb-servers'), ['validate-all'], {
      env: { ...NO_PROGRAMS, OCF_CHECK_LEVEL: '0', OCF_RESKEY_master_ip: address },
      extendEnv: false,
      reject: false,
    });
  expect(await validate('192.0.2.1')).toMatchObject({ exitCode: 0, stderr: '' });
  expect(await validate('x')).toMatchObject({
    exitCode: 6,
    stderr: expect.stringContaining('master_ip must be an IP address'),
  });
}
