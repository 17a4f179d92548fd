import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

const onlyPure = {
  regex:
    '^(?!\\./[^./][^/]*$|(\\.\\./)+schemas/|.*/(decide|rules|protocol)/|zod/mini$|lossless-json$|node:(crypto|net)$)',
  message: 'Decisions and contracts import only each other: no I/O.',
};

const pure = {
  'no-restricted-imports': [
    'error',
    {
      paths: [
        { name: 'node:crypto', allowImportNames: ['createHash'] },
        { name: 'node:net', allowImportNames: ['isIP'] },
      ],
      patterns: [onlyPure],
    },
  ],
  'no-restricted-globals': [
    'error',
    ...['process', 'console', 'fetch', 'require', 'globalThis', 'crypto', 'Date', 'performance'],
    ...['setTimeout', 'setInterval', 'setImmediate'],
  ],
  'no-restricted-properties': ['error', { object: 'Math', property: 'random' }],
  'no-restricted-syntax': [
    'error',
    { selector: ':function[async=true], ImportExpression', message: 'A decision is synchronous.' },
  ],
};

export default defineConfig(
  { ignores: ['dist/', 'release/'] },
  js.configs.recommended,
  {
    files: ['**/*.{js,mjs}'],
    languageOptions: { globals: { process: 'readonly', console: 'readonly' } },
  },
  {
    files: ['**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: {
      parserOptions: {
        project: ['tsconfig.json', 'test/tsconfig.json'],
        tsconfigRootDir: import.meta.dirname,
      },
    },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  {
    files: ['{schemas,agents,orchestrator}/**/*.ts'],
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  { files: ['schemas/**/*.ts', '{agents,orchestrator}/**/{decide,rules,protocol}/**/*.ts'], rules: pure },
  {
    // What they reach through other files is for .dependency-cruiser.mjs to judge.
    files: ['orchestrator/inspect/doctor/configuration/**/*.ts'],
    rules: {
      ...pure,
      'no-restricted-imports': ['error', { patterns: [{ regex: '^[^.]', message: 'A check does no I/O.' }] }],
    },
  },
  {
    // Tests need no annotations, so values without a type are expected there.
    files: ['test/**/*.ts'],
    rules: Object.fromEntries(
      ['argument', 'assignment', 'call', 'member-access', 'return']
        .map((what) => `no-unsafe-${what}`)
        .concat('no-non-null-assertion', 'restrict-template-expressions')
        .map((rule) => [`@typescript-eslint/${rule}`, 'off']),
    ),
  },
);
