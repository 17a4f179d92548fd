import { isIP } from 'node:net';
import * as z from 'zod/mini';

// The kinds of agent parameter. Each is a zod type that reads the text an operator typed, and
// carries its description, so that one definition gives parsing, validation and meta-data.

export interface Words {
  summary: string;
  detail?: string;
}

export interface ParameterDescription extends Words {
  type: 'string' | 'integer' | 'boolean';
  required: boolean;
  /** The default, as an operator would type it. */
  fallback?: string;
}

export type ParameterSet<T> = z.ZodMiniType<T> & { shape: Record<string, z.core.$ZodType> };

const descriptions = z.registry<ParameterDescription>();

/** `read` gives undefined for text that is not `expected`. Blank text counts as unset. */
export function define<T>(
  description: ParameterDescription,
  expected: string,
  read: (text: string) => T | undefined,
): z.ZodMiniType<T> {
  const type = z.pipe(
    z.prefault(z.string(), ''),
    z.transform((typed: string, context) => {
      const text = typed.trim() || description.fallback;
      const value = text === undefined ? undefined : read(text);
      if (value === undefined && (text !== undefined || description.required)) {
        const message =
          text === undefined ? 'is required' : `must be ${expected}, not ${JSON.stringify(text)}`;
        context.issues.push({ code: 'custom', input: typed, message });
      }
      return value as T;
    }),
  );
  descriptions.add(type, description);
  return type;
}

export function integer(
  options: Words & { fallback: number; min: number; max: number },
): z.ZodMiniType<number> {
  const { min, max, fallback, ...words } = options;
  return define(
    { ...words, type: 'integer', required: false, fallback: String(fallback) },
    `a whole number from ${min} to ${max}`,
    (text) => (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max ? Number(text) : undefined),
  );
}

/** Pacemaker's spellings of yes and no; undefined for any other text. */
export function readBoolean(text = ''): boolean | undefined {
  if (/^(yes|y|true|on|1)$/i.test(text)) return true;
  return /^(no|n|false|off|0)$/i.test(text) ? false : undefined;
}

export function flag({ fallback, ...words }: Words & { fallback: boolean }): z.ZodMiniType<boolean> {
  return define(
    { ...words, type: 'boolean', required: false, fallback: fallback ? 'yes' : 'no' },
    'yes or no',
    readBoolean,
  );
}

export function choice<const T extends string>(
  values: T[],
  options: Words & { fallback: T },
): z.ZodMiniType<T> {
  return define({ ...options, type: 'string', required: false }, values.join(' or '), (text) =>
    values.find((value) => value === text.toLowerCase()),
  );
}

export function path(options: Words & { fallback: string }): z.ZodMiniType<string> {
  return define({ ...options, type: 'string', required: false }, 'an absolute path', (text) =>
    text.startsWith('/') ? text : undefined,
  );
}

/** One spelling for each address, by which to compare them. */
export const spellAddress = (text: string): string =>
  isIP(text) === 6 ? new URL(`http://[${text.replace(/%.*/, '')}]`).hostname.slice(1, -1) : text;

function readAddress(text: string): string | undefined {
  const bare = /^\[(.*:.*)\]$/.exec(text)?.[1] ?? text;
  return isIP(bare) ? bare.toLowerCase() : undefined;
}

/** An IP address. IPv6 may come in brackets, and is given without. */
export const address = {
  required: (words: Words): z.ZodMiniType<string> =>
    define({ ...words, type: 'string', required: true }, 'an IP address', readAddress),
  optional: (words: Words): z.ZodMiniType<string | undefined> =>
    define({ ...words, type: 'string', required: false }, 'an IP address', readAddress),
};

export function describeParameters(set: ParameterSet<unknown>): (ParameterDescription & { name: string })[] {
  return Object.entries(set.shape).map(([name, type]) => {
    const description = descriptions.get(type);
    if (!description) throw new Error(`parameter ${name} has no description`);
    return { name, ...description };
  });
}

/** Each of `errors` is a sentence that begins with the parameter's name. */
export function parseParameters<T>(
  set: ParameterSet<T>,
  typed: Record<string, string | undefined>,
): { ok: true; value: T } | { ok: false; errors: string[] } {
  const parsed = z.safeParse(set, typed);
  if (parsed.success) return { ok: true, value: parsed.data };
  return {
    ok: false,
    errors: parsed.error.issues.map((issue) => `${issue.path.join('.')} ${issue.message}`),
  };
}
