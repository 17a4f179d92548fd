import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import { OvsdbSetParameters } from '../../../schemas/ovsdb-set-parameters';
import { parseParameters } from '../../../schemas/parameter';
import { readRecord, valueOf } from '../../../schemas/record';
import { readIfThere } from '../../lib/system/files';
import type { ActionContext } from '../../ocf/agent';
import { runFile } from '../../lib/system/run-folder';
import { findDaemons } from '../../lib/system/daemons';

// An action's parameters need not be those of the running servers. Pacemaker gives a changed resource's new ones
// to the demote before its restart, and does not restart an instance whose last action was a demote.

/** They say which servers there are, and where. */
const LAYOUT = ['databases', 'files', 'position_tables', 'run_dir'] as const;

const Started = z.object({ format: z.literal(1), typed: z.record(z.string(), z.string()) });

const noteFile = (context: ActionContext): string => runFile(context, 'parameters');

export function noteParameters(context: ActionContext): void {
  const own = Object.entries(context.invocation.parameters).filter(([name]) =>
    Object.hasOwn(OvsdbSetParameters.shape, name),
  );
  mkdirSync(dirname(noteFile(context)), { recursive: true, mode: 0o700 });
  writeFileSync(noteFile(context), JSON.stringify({ format: 1, typed: Object.fromEntries(own) }));
}

/** The parameters that the running servers have, if `parameters` describe others, and the first that differs. */
export function findOutdated(
  context: ActionContext,
  parameters: OvsdbSetParameters,
): { started: OvsdbSetParameters; changed: string } | undefined {
  const noted = valueOf(readRecord(Started, readIfThere(noteFile(context))));
  const parsed = noted && parseParameters(OvsdbSetParameters, noted.typed);
  if (!parsed?.ok) return undefined;
  const changed = LAYOUT.find((name) => !isDeepStrictEqual(parsed.value[name], parameters[name]));
  const isOutdated = changed !== undefined && findDaemons(context.invocation.resource).length > 0;
  return isOutdated ? { started: parsed.value, changed } : undefined;
}
