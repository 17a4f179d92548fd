import { isUtf8 } from 'node:buffer';
import * as z from 'zod/mini';
import { type Settings, SETTINGS_FORMAT } from '../../../schemas/settings';
import { SETTINGS } from './keys';
import { type Mistake, SettingsError, spellPath } from './mistakes';
import { readYaml, type Tree } from './read-yaml';
import { explainUnknown } from './suggest';

function decode(file: string, bytes: Buffer): string {
  const lines = bytes.toString('latin1').split(/\r\n?|\n/);
  const bad = lines.findIndex((line) => line.includes('\0') || !isUtf8(Buffer.from(line, 'latin1')));
  if (bad >= 0)
    throw new SettingsError(file, [{ line: bad + 1, why: 'this is not UTF-8 text; save the file as UTF-8' }]);
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n');
}

/** Text from a web page has spaces that are none to YAML or to a shell, and that nobody can see. */
function findFalseSpaces(text: string): Mistake[] {
  return text.split('\n').flatMap((line, index) => {
    const found = /[^\P{Zs} ]|[\u200B\uFEFF]/u.exec(line.replace(/(^|[ \t])#.*/, ''));
    const why = `column ${(found?.index ?? 0) + 1} has a no-break or invisible space; type a plain one`;
    return found ? { line: index + 1, why } : [];
  });
}

/** The keys of a later format would be a list of mistakes that are none. */
function refuseLaterFormat(file: string, { value, lineOf }: Tree): void {
  const format = Number(z.safeParse(z.object({ format: z.string() }), value).data?.format);
  if (!Number.isInteger(format) || format <= SETTINGS_FORMAT) return;
  const why = `format ${format} needs a later Baton; this one reads format ${SETTINGS_FORMAT}`;
  throw new SettingsError(file, [{ line: lineOf(['format']), why }]);
}

function explain(issue: z.core.$ZodIssue, { lineOf }: Tree): Mistake[] {
  const path = issue.path.map(String);
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({ line: lineOf([...path, key]), why: explainUnknown(path, key) }));
  }
  return [{ line: lineOf(path), why: `${spellPath(path) || 'the file'} ${issue.message}` }];
}

/** Throws a SettingsError with every mistake. `file` is only for the messages. */
export function parseSettings(file: string, bytes: Buffer): Settings {
  const text = decode(file, bytes);
  const falseSpaces = findFalseSpaces(text);
  if (falseSpaces.length > 0) throw new SettingsError(file, falseSpaces);
  const tree = readYaml(file, text);
  refuseLaterFormat(file, tree);
  const { data, error } = z.safeParse(SETTINGS, tree.value ?? {});
  const mistakes = [...tree.mistakes, ...(error?.issues ?? []).flatMap((issue) => explain(issue, tree))];
  if (!data || mistakes.length > 0) throw new SettingsError(file, mistakes);
  return data;
}
