import { defineConfig } from 'vitest/config';

const minutes = 60_000;
const onTheLab = { fileParallelism: false, testTimeout: 10 * minutes, hookTimeout: 5 * minutes };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/cluster/**', 'test/matrix/**'],
          testTimeout: minutes,
        },
      },
      { test: { name: 'cluster', include: ['test/cluster/**/*.test.ts'], ...onTheLab } },
      { test: { name: 'matrix', include: ['test/matrix/**/*.test.ts'], ...onTheLab } },
    ],
  },
});
