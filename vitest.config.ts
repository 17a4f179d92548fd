import { defineConfig } from 'vitest/config';

const LAB_FOLDERS = ['cluster', 'matrix', 'faults', 'chaos', 'long'];
const minutes = 60_000;
const onTheLab = { fileParallelism: false, testTimeout: 10 * minutes, hookTimeout: 5 * minutes };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: LAB_FOLDERS.map((name) => `test/${name}/**`),
          testTimeout: minutes,
        },
      },
      ...LAB_FOLDERS.map((name) => ({ test: { name, include: [`test/${name}/**/*.test.ts`], ...onTheLab } })),
    ],
  },
});
