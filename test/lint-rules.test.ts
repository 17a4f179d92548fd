import { join } from 'node:path';
import { ESLint } from 'eslint';
import tseslint from 'typescript-eslint';
import { expect, test } from 'vitest';

const eslint = new ESLint({
  cwd: join(import.meta.dirname, '..'),
  overrideConfig: tseslint.configs.disableTypeChecked,
});

test.for([
  ['agents/x.ts', "import '../orchestrator/exit';", 'no-restricted-imports'],
  ['schemas/x.ts', "import '../agents/errors';", 'no-restricted-imports'],
  ['schemas/x.ts', "import 'node:fs';", 'no-restricted-imports'],
  ['agents/member/decide/x.ts', "import '../act/server';", 'no-restricted-imports'],
  ['agents/member/decide/x.ts', "export { randomUUID } from 'node:crypto';", 'no-restricted-imports'],
  ['agents/member/decide/x.ts', 'export const now = Date.now();', 'no-restricted-globals'],
  ['orchestrator/update/decide/x.ts', "import 'execa';", 'no-restricted-imports'],
  [
    'orchestrator/update/decide/x.ts',
    'export async function f(): Promise<void> { await f(); }',
    'no-restricted-syntax',
  ],
] as const)('%s may not say %s', async ([filePath, code, rule]) => {
  const [result] = await eslint.lintText(code, { filePath });
  expect(result!.messages.map(({ ruleId }) => ruleId)).toContain(rule);
});
