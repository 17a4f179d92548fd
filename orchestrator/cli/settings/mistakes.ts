import { UsageError } from '../../core/exit';

const MOST_SHOWN = 50;

export interface Mistake {
  line?: number;
  why: string;
}

/** Each mistake is a line of the form that editors jump to. */
export class SettingsError extends UsageError {
  constructor(file: string, mistakes: Mistake[]) {
    const sorted = [...mistakes].sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
    const lines = [...new Set(sorted.map(({ line, why }) => `${file}${line ? `:${line}` : ''}: ${why}`))];
    const heading = lines.length > 1 ? [`${file} has ${lines.length} mistakes:`] : [];
    const rest = lines.length > MOST_SHOWN ? [`and ${lines.length - MOST_SHOWN} more`] : [];
    super([...heading, ...lines.slice(0, MOST_SHOWN), ...rest].join('\n'));
  }
}

/** What looks like no key may be a stray line of a command, and is never shown. */
export const isShowable = (key: string): boolean =>
  /^-{0,2}[A-Za-z][A-Za-z_ .-]{0,23}$/.test(key) && key.split(' ').length < 3;

/** Anything below a section's key is a value. */
export const spellPath = (path: string[]): string =>
  path
    .slice(0, 2)
    .map((key) => (isShowable(key) ? key : '…'))
    .join('.');
