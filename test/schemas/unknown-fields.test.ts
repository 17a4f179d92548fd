import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as z from 'zod/mini';

// A later release may add a field to any stored record, and members of this one must still read it.

const folder = join(import.meta.dirname, '../../schemas');
const files = readdirSync(folder).filter((file) => file.endsWith('.ts'));
const modules: object[] = await Promise.all(files.map((file) => import(join(folder, file))));
const records = modules
  .flatMap((module) => Object.entries(module))
  .filter(([, each]) => each instanceof z.ZodMiniObject && each.shape.format instanceof z.ZodMiniLiteral);

const refusesUnknownFields = (definition: z.ZodMiniType) =>
  JSON.stringify(z.toJSONSchema(definition, { io: 'input' })).includes('"additionalProperties":false');

test('the records are found, and so would a strict part of one be', () => {
  expect(records.map(([name]) => name)).toEqual(
    expect.arrayContaining(['Floor', 'LastSeen', 'PositionRecord']),
  );
  expect(refusesUnknownFields(z.object({ parts: z.array(z.strictObject({})) }))).toBe(true);
});

test.for(records)('%s takes unknown fields at every depth', ([, definition]) => {
  expect(refusesUnknownFields(definition)).toBe(false);
});
