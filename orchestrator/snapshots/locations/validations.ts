import { createHash } from 'node:crypto';
import { type Location, Validation, validationAttribute } from '../../../schemas/location';
import { readRecord, valueOf } from '../../../schemas/record';
import { runTool } from '../../nodes/tools';
import type { Validations } from './decide/status';

// Validations are private node attributes: they reach every node, but not the CIB, and so cause no transition.
// They are in base64, since Pacemaker's versions differ in how they quote a value. A saved CIB has none.

const LIMIT = 10_000;

export function fingerprint(location: Location): string {
  const fields = Object.entries<unknown>(location).filter(
    ([key, value]) => key !== 'validationFrequency' && key !== 'copies' && value !== undefined,
  );
  return createHash('sha256').update(JSON.stringify(fields.sort())).digest('hex').slice(0, 12);
}

export function parseValidations(output: string, location: Location): Validations {
  const validations = new Map<string, Validation>();
  for (const [, node = '', value = ''] of output.matchAll(/ host="(.*)" value="([\w-]+)"/g)) {
    const validation = valueOf(readRecord(Validation, Buffer.from(value, 'base64url').toString()));
    if (validation?.of === fingerprint(location)) validations.set(node, validation);
  }
  return validations;
}

/** Never fails: to ask for an attribute that was never set is an error like any other. */
export async function readValidations(resource: string, location: Location): Promise<Validations> {
  if (process.env.CIB_file) return new Map();
  const args = ['--query', '--all', '--name', validationAttribute(resource, location.name)];
  return parseValidations(await runTool('attrd_updater', args, { timeout: LIMIT }).catch(() => ''), location);
}

function change(attribute: string, node: string, action: string[]): Promise<string> {
  return runTool('attrd_updater', ['--private', '--name', attribute, '--node', node, ...action], {
    timeout: LIMIT,
  });
}

export async function writeValidations(
  resource: string,
  name: string,
  validations: Validations,
): Promise<void> {
  if (process.env.CIB_file) return;
  for (const [node, validation] of validations) {
    const value = Buffer.from(JSON.stringify(validation)).toString('base64url');
    await change(validationAttribute(resource, name), node, ['--update', value]);
  }
}

export async function eraseValidations(resource: string, name: string, nodes: string[]): Promise<void> {
  if (process.env.CIB_file) return;
  for (const node of nodes) await change(validationAttribute(resource, name), node, ['--delete']);
}
