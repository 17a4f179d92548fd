import { expect, onTestFinished, test, vi } from 'vitest';
import { formatTable, printResult } from '../../../../orchestrator/core/terminal/print';

test('a table of more rows than a call takes arguments is lined up, and printed whole', () => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  const rows = Array.from({ length: 200_000 }, (_, at) => [String(at), 'added']);
  printResult(false, undefined, () => formatTable(rows));
  const lines = String(write.mock.calls[0]![0]).split('\n');
  expect([lines[0], ...lines.slice(199_999)]).toEqual(['0       added', '199999  added', '']);
});
