import { defineConfig } from 'vitest/config';

const LAB_FOLDERS = ['cluster', 'matrix', 'faults', 'chaos', 'long', 'servers'];
const minutes = 60_000;
const patient = { testTimeout: 10 * minutes, hookTimeout: 5 * minutes };
const onTheLab = { fileParallelism: false, ...patient };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: [...LAB_FOLDERS, 'packages'].map((name) => `test/${name}/**`),
          testTimeout: minutes,
          hookTimeout: minutes,
        },
      },
      { test: { name: 'packages', include: ['test/packages/*.test.ts'], ...patient } },
      ...LAB_FOLDERS.map((name) => ({ test: { name, include: [`test/${name}/**/*.test.ts`], ...onTheLab } })),
    ],
  },
});
