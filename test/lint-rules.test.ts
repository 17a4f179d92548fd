import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { ESLint } from 'eslint';
import { execa } from 'execa';
import tseslint from 'typescript-eslint';
import { expect, onTestFinished, test } from 'vitest';

const ROOT = join(import.meta.dirname, '..');
const eslint = new ESLint({ cwd: ROOT, overrideConfig: tseslint.configs.disableTypeChecked });

test.for([
  ['schemas/x.ts', "import 'node:fs';", 'no-restricted-imports'],
  ['agents/member/rules/x.ts', "import '../actions/server';", 'no-restricted-imports'],
  ['agents/lib/protocol/x.ts', "export { randomUUID } from 'node:crypto';", 'no-restricted-imports'],
  ['agents/member/rules/x.ts', 'export const now = Date.now();', 'no-restricted-globals'],
  [
    'orchestrator/inspect/doctor/configuration/x.ts',
    'export const now = Date.now();',
    'no-restricted-globals',
  ],
  ['orchestrator/inspect/doctor/configuration/x.ts', "import 'node:net';", 'no-restricted-imports'],
  ['orchestrator/operations/update/decide/x.ts', "import 'execa';", 'no-restricted-imports'],
  [
    'orchestrator/operations/update/decide/x.ts',
    'export async function f(): Promise<void> { await f(); }',
    'no-restricted-syntax',
  ],
] as const)('%s may not say %s', async ([filePath, code, rule]) => {
  const [result] = await eslint.lintText(code, { filePath });
  expect(result!.messages.map(({ ruleId }) => ruleId)).toContain(rule);
});

test('imports go down, and never round', async () => {
  const imports = [
    ['agents/lib/a', 'orchestrator/core/a', 'imports-go-down'],
    ['schemas/b', 'agents/lib/b', 'imports-go-down'],
    ['agents/lib/cib/c', 'agents/member/c', 'imports-go-down'],
    ['orchestrator/inspect/d', 'orchestrator/operations/update/d', 'imports-go-down'],
    ['orchestrator/operations/update/e', 'orchestrator/operations/restore/e', 'operations-stay-apart'],
    ['orchestrator/core/f', 'agents/member/f', 'orchestrator-uses-lib-and-node'],
    ['orchestrator/lab/g', 'orchestrator/backends/pacemaker/g', 'lab-uses-baton-as-an-operator'],
    ['orchestrator/core/h', 'orchestrator/core/i', 'no-cycle'],
    ['orchestrator/core/i', 'orchestrator/core/h'],
    ['orchestrator/operations/update/j', 'orchestrator/operations/update/decide/j'],
    ['orchestrator/inspect/doctor/configuration/l', 'node:fs', 'doctor-checks-do-no-io'],
    ['orchestrator/inspect/doctor/configuration/m', 'agents/lib/cib/m', 'doctor-checks-do-no-io'],
    ['agents/lib/cib/m', 'node:child_process'],
    ['orchestrator/inspect/doctor/configuration/n', 'agents/lib/cib/n'],
    ['orchestrator/cli/k', 'agents/lib/system/k'],
  ] as const;
  const cwd = mkdtempSync(join(tmpdir(), 'baton-imports-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const write = (name, text) => {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, `${name}.ts`), text, { flag: 'a' });
  };
  for (const [from, to] of imports) {
    const isBuiltIn = to.startsWith('node:');
    write(from, `import '${isBuiltIn ? to : `./${relative(dirname(from), to)}`}';\n`);
    if (!isBuiltIn) write(to, '');
  }
  const config = `--config=${join(ROOT, '.dependency-cruiser.mjs')}`;
  const cruiser = join(ROOT, 'node_modules/.bin/depcruise');
  const { stdout } = await execa(cruiser, [config, '--output-type=json', '.'], { cwd, reject: false });
  const found = JSON.parse(stdout).summary.violations.map(({ from, rule }) => `${from} ${rule.name}`);
  expect(found.sort()).toEqual(
    imports.flatMap(([from, , rule]) => (rule ? `${from}.ts ${rule}` : [])).sort(),
  );
});
