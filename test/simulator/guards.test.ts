import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { GUARDS } from './guards';
import { KEPT } from './kept';

test.for([...GUARDS, ...KEPT])('the guard can still be taken out: $name', ({ edits }) => {
  for (const { file, remove } of edits)
    expect(readFileSync(join(import.meta.dirname, '../..', file), 'utf8').split(remove), remove).toHaveLength(
      2,
    );
});
