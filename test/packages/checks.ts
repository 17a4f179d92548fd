import { join } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { IC_PARAMETERS } from '../agents/profiles/ovsdb-set/inventory';

/** A PATH on which there is no program, so no `node` either. */
export const NO_PROGRAMS = { PATH: '/nonexistent' };

/** For each agent, valid parameters, and one of them that is an address. */
const AGENTS = [
  ['ovndb-servers', {}, 'master_ip'],
  ['ovsdb-set', IC_PARAMETERS, 'master_ip'],
  ['controller', { resource: 'ovn' }, 'metrics_address'],
  ['raft-forwarder', { members: '192.0.2.2' }, 'master_ip'],
] as const;

/** Runs an action that reaches each agent's own code, and neither the host nor a cluster. */
export async function expectAgentRuns(ocfRoot: string) {
  for (const [agent, parameters, addressName] of AGENTS) {
    const validate = (address: string) => {
      const typed = Object.entries({ ...parameters, [addressName]: address });
      const env = Object.fromEntries(typed.map(([name, value]) => [`OCF_RESKEY_${name}`, value]));
      return execa(join(ocfRoot, 'resource.d/baton', agent), ['validate-all'], {
        env: { ...NO_PROGRAMS, OCF_CHECK_LEVEL: '0', ...env },
        extendEnv: false,
        reject: false,
      });
    };
    expect(await validate('192.0.2.1')).toMatchObject({ exitCode: 0, stderr: '' });
    expect(await validate('x')).toMatchObject({
      exitCode: agent === 'controller' ? 2 : 6,
      stderr: expect.stringContaining(`${addressName} must be an IP address`),
    });
  }
}
