import { createHash } from 'node:crypto';
import { type Location, Verdict, verdictAttribute } from '../../../schemas/location';
import { readRecord, valueOf } from '../../../schemas/record';
import { runTool } from '../../nodes/tools';
import type { Verdicts } from './decide/standing';

// Verdicts are private node attributes: they reach every node, but not the CIB, and so cause no transition.
// They are in base64, since Pacemaker's versions differ in how they quote a value. A saved CIB has none.

const PATIENCE = 10_000;

export function fingerprint(location: Location): string {
  const fields = Object.entries<unknown>(location).filter(
    ([key, value]) => key !== 'validationFrequency' && key !== 'copies' && value !== undefined,
  );
  return createHash('sha256').update(JSON.stringify(fields.sort())).digest('hex').slice(0, 12);
}

export function parseVerdicts(output: string, location: Location): Verdicts {
  const verdicts = new Map<string, Verdict>();
  for (const [, node = '', value = ''] of output.matchAll(/ host="(.*)" value="([\w-]+)"/g)) {
    const verdict = valueOf(readRecord(Verdict, Buffer.from(value, 'base64url').toString()));
    if (verdict?.of === fingerprint(location)) verdicts.set(node, verdict);
  }
  return verdicts;
}

/** Never fails: to ask for an attribute that was never set is an error like any other. */
export async function readVerdicts(resource: string, location: Location): Promise<Verdicts> {
  if (process.env.CIB_file) return new Map();
  const args = ['--query', '--all', '--name', verdictAttribute(resource, location.name)];
  return parseVerdicts(await runTool('attrd_updater', args, { timeout: PATIENCE }).catch(() => ''), location);
}

function change(attribute: string, node: string, action: string[]): Promise<string> {
  return runTool('attrd_updater', ['--private', '--name', attribute, '--node', node, ...action], {
    timeout: PATIENCE,
  });
}

export async function writeVerdicts(resource: string, name: string, verdicts: Verdicts): Promise<void> {
  if (process.env.CIB_file) return;
  for (const [node, verdict] of verdicts) {
    const value = Buffer.from(JSON.stringify(verdict)).toString('base64url');
    await change(verdictAttribute(resource, name), node, ['--update', value]);
  }
}

export async function eraseVerdicts(resource: string, name: string, nodes: string[]): Promise<void> {
  if (process.env.CIB_file) return;
  for (const node of nodes) await change(verdictAttribute(resource, name), node, ['--delete']);
}
