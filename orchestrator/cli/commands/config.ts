import { resolve } from 'node:path';
import type { Command } from 'commander';
import { buildJsonSchema, type Value } from '../../../schemas/settings';
import { UsageError } from '../../core/exit';
import { formatDuration } from '../../core/terminal/duration';
import { formatTable, print, printJson } from '../../core/terminal/print';
import { KEYS, SETTINGS, valueAt } from '../settings/keys';
import { findSettingsFile, loadSettings, USUAL_FILES } from '../settings/load';

function formatValue(kind: string, value: Value): string {
  if (kind === 'command') return '(set; not shown, since it may hold a secret)';
  if (kind === 'duration') return formatDuration(Number(value));
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  return Array.isArray(value) ? value.join(', ') : String(value);
}

function check(given: string | undefined): void {
  const file = given ?? findSettingsFile();
  if (file === undefined) {
    throw new UsageError(`name a file: BATON_CONFIG is not set, and there is no ${USUAL_FILES.join(' or ')}`);
  }
  const settings = loadSettings(file);
  const rows = KEYS.flatMap(({ path, kind }) => {
    const value = valueAt(settings, path);
    return value === undefined ? [] : [[`  ${path.join('.')}`, formatValue(kind, value)]];
  });
  print(`${resolve(file)} is valid${rows.length > 0 ? ':' : ', and sets nothing.'}`, ...formatTable(rows));
}

export function addConfig(program: Command): void {
  const config = program.command('config').description('check baton.yaml, or print its JSON Schema');
  config
    .command('check')
    .description('report every mistake in a settings file, or show what it sets')
    .argument('[file]', 'the file (default: the one that other commands would use)')
    .action(check);
  config
    .command('schema')
    .description("print baton.yaml's JSON Schema, for editors")
    .action(() => printJson(buildJsonSchema(SETTINGS)));
}
