import { expect, test } from 'vitest';
import { runTool } from '../../../../orchestrator/nodes/tools';
import { lastLines, Tail } from '../../../../orchestrator/core/terminal/last-lines';

test('the last lines are those that a terminal would show, without colour or blanks', () => {
  expect(lastLines('a\n50%\r100%\r\n\n  \x1b[31mE:\x1b[0m no\n', 2)).toEqual(['100%', '  E: no']);
});

test('a character may come in two chunks', () => {
  const tail = new Tail();
  for (const byte of Buffer.from('é')) tail.add(Buffer.of(byte));
  expect(tail.text).toBe('é');
});

test('a failed tool shows its last complaints and its status, and not its answer', async () => {
  await expect(runTool('sh', ['-c', 'echo secret; seq 9 >&2; exit 7'])).rejects.toThrow(
    /^sh failed: 5; 6; 7; 8; 9 \(exit 7\)$/,
  );
});
