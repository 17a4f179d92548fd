import { colourStatus, splitPlain } from './colour';

const ENTER = '\x1b[?1049h\x1b[?25l';
const LEAVE = '\x1b[?25h\x1b[?1049l';
const HOME = '\x1b[H';
const CLEAR_LINE = '\x1b[2K';
const CLEAR_BELOW = '\x1b[J';

/** Breaks long lines, and says how many rows do not fit instead of letting the first ones scroll away. */
export function fitLines(lines: string[], { columns, rows }: { columns: number; rows: number }): string[] {
  const broken = lines.flatMap((line) => line.match(new RegExp(`.{1,${columns}}`, 'gsu')) ?? ['']);
  if (broken.length <= rows) return broken;
  return [...broken.slice(0, rows - 1), `(${broken.length - rows + 1} more lines)`.slice(0, columns)];
}

/** The terminal's alternate screen, as watch(1) uses it. It is given back however the process ends or stops. */
export class Screen {
  private lines: string[] = [];
  private isOpen = false;

  constructor() {
    process.on('exit', () => this.close());
    process.stdout.on('resize', () => this.isOpen && this.draw(this.lines));
    process.on('SIGTSTP', () => {
      this.close();
      process.kill(process.pid, 'SIGSTOP');
    });
  }

  draw(lines: string[]): void {
    this.lines = lines;
    // A terminal that was never given a size reports zero.
    const size = { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
    const rows = fitLines(splitPlain(lines), size).map((row) => CLEAR_LINE + colourStatus(row));
    // From a row of its own, since clearing after a full row would take that row's last character.
    const rest = rows.length < size.rows ? `\n${CLEAR_BELOW}` : '';
    process.stdout.write(`${this.isOpen ? '' : ENTER}${HOME}${rows.join('\n')}${rest}`);
    this.isOpen = true;
  }

  close(): void {
    if (this.isOpen) process.stdout.write(LEAVE);
    this.isOpen = false;
  }
}
