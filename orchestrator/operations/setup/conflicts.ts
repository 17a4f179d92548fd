import { type Cib, listIds } from '../../../agents/lib/cib/cib';
import { type ParameterSet, parseParameters } from '../../../schemas/parameter';
import { CommandError, Exit } from '../../core/exit';

export const conflict = (why: string): CommandError =>
  new CommandError(Exit.refused, `nothing was changed: ${why}`);

/** With the defaults filled in, so that two spellings of one setting compare equal. */
export function normalise(
  set: ParameterSet<Record<string, unknown>>,
  typed: Record<string, string>,
): Record<string, unknown> {
  const parsed = parseParameters(set, typed);
  return parsed.ok ? parsed.value : typed;
}

export function refuseDifferences(
  id: string,
  present: Record<string, unknown>,
  wanted: Record<string, unknown>,
): void {
  const show = (value: unknown): string => (value === undefined ? 'unset' : JSON.stringify(value));
  const differences = Object.keys({ ...present, ...wanted })
    .filter((name) => present[name] !== wanted[name])
    .map((name) => `${name} is ${show(present[name])}, not ${show(wanted[name])}`);
  if (differences.length > 0) {
    throw conflict(
      `${id} exists with other settings (${differences.join('; ')}); pcs resource update changes them`,
    );
  }
}

export function refuseTakenIds(cib: Cib, ids: string[]): void {
  const taken = new Set(listIds(cib));
  const clash = ids.find((id) => taken.has(id));
  if (clash !== undefined)
    throw conflict(`the id ${clash} is taken by something else; choose another --resource`);
}
