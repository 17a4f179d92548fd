import * as z from 'zod/mini';
import { Manifest } from '../../../schemas/snapshot';
import { refuse, type Refused } from '../../core/decide/progress';

const isOwnFile = (name: string): boolean => /^\w[\w.+-]{0,127}$/.test(name);

export function readManifest(text: string): Manifest | Refused {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    return refuse('corrupted', 'its manifest is not JSON');
  }
  const format = z.safeParse(z.object({ format: z.int() }), json).data?.format ?? 1;
  if (format !== 1)
    return refuse('unknown-format', `it has format ${format}, which this version of Baton cannot read`);
  const parsed = z.safeParse(Manifest, json);
  if (!parsed.success) {
    const place = parsed.error.issues[0]?.path.join('.') || 'everything';
    return refuse('corrupted', `in its manifest, ${place} is missing or invalid`);
  }
  const { databases } = parsed.data;
  const stray = databases.find(({ file }) => !isOwnFile(file));
  if (stray) {
    const name = JSON.stringify(stray.file.slice(0, 140));
    return refuse('names-outside', `its manifest names ${name}, which is not a file of the snapshot's own`);
  }
  for (const field of ['key', 'name', 'file'] as const) {
    if (new Set(databases.map((database) => database[field])).size < databases.length)
      return refuse('corrupted', `in its manifest, two databases have the same ${field}`);
  }
  return parsed.data;
}
