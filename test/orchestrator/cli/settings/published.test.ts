import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import * as z from 'zod';
import { KEYS, SETTINGS, takes } from '../../../../orchestrator/cli/settings/keys';
import { parseSettings } from '../../../../orchestrator/cli/settings/parse';
import { buildJsonSchema } from '../../../../schemas/settings';

const read = (path: string) => readFileSync(join(import.meta.dirname, path), 'utf8');
const PUBLISHED = JSON.parse(read('../../../../docs/baton.schema.json'));
const PAGE = read('../../../../docs/reference/settings.md');

test('docs/baton.schema.json is what baton config schema prints', () => {
  expect(PUBLISHED).toEqual(buildJsonSchema(SETTINGS));
});

test('the JSON Schema takes what Baton takes, and marks a wrong key or value', () => {
  const fits = (text: string) => z.fromJSONSchema(PUBLISHED).safeParse(parse(text)).success;
  for (const text of [
    read('format-1.yaml'),
    '',
    'sudo: On',
    'update: {run: true, order: [1, 2], timeout: "90"}',
  ])
    expect(fits(text), text).toBe(true);
  for (const text of ['vai: a', 'format: 2', 'sudo: maybe', 'update: {yes: true}', 'update: {timeout: soon}'])
    expect(fits(text), text).toBe(false);
});

test('the reference table is current', () => {
  const rows = KEYS.map(({ path, kind, summary }) => {
    const commands = ['update', 'rollback', 'restart', 'switchover', 'hook *'].filter((name) =>
      takes(name, path),
    );
    const takers = path.length === 1 ? 'all' : commands.map((name) => `\`${name}\``).join(', ');
    return `| \`${path.join('.')}\` | ${kind} | ${summary} | ${takers} |`;
  });
  expect(PAGE.replace(/ +/g, ' ')).toContain(`${rows.join('\n')}\n\n`);
});

test("the page's example is valid", () => {
  const [, example = ''] = /```yaml\n(.*?)```/s.exec(read('../../../../docs/guide/settings.md')) ?? [];
  expect(parseSettings('example', Buffer.from(example))).toHaveProperty('update.run');
});
