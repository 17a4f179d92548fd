import { open, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { NetworkEndpoint } from '../../../agents/lib/ovsdb/json-rpc';
import { connectTarget, keyOptions } from '../../../agents/lib/ovsdb/targets';
import { explainToolError } from '../../../agents/lib/ovsdb/tool-error';
import { Damage, measureRecords, readChunks } from '../../../agents/lib/ovsdb/records';
import { runGently } from './run-gently';
import { requireRoom } from './scratch';

/**
 * Copies the file of a running server, which never notices. A server only appends to its file, and compacts
 * into another, so the whole records of the open file are the database as it was at one moment.
 */
export async function copyFile(from: string, to: string, signal?: AbortSignal): Promise<void> {
  const source = await open(from);
  try {
    const end = await measureRecords(source, { signal, isServed: true }).catch((error: unknown) => {
      throw error instanceof Damage ? new Damage(`${from} is damaged: ${error.message}`) : error;
    });
    const copy = await open(to, 'w', 0o600);
    try {
      for await (const chunk of readChunks(source, { start: 0, end }, signal)) await copy.appendFile(chunk);
    } finally {
      await copy.close();
    }
  } finally {
    await source.close();
  }
}

/** Reads all of a database in one transaction, during which its server answers nothing else. */
export async function copyServer(
  server: NetworkEndpoint | string,
  database: string,
  to: string,
  signal?: AbortSignal,
): Promise<void> {
  const reach =
    typeof server === 'string'
      ? [server]
      : [...keyOptions(server.tls), connectTarget(server.host, server.port, server.tls)];
  const copy = await open(to, 'w', 0o600);
  try {
    const { failure } = await runGently('ovsdb-client', ['backup', ...reach, database], {
      signal,
      output: copy.fd,
    });
    if (failure !== undefined) throw new Error(failure);
  } finally {
    await copy.close();
  }
}

/** As promote does before it converts. It leaves neither rows that are gone nor default values, and removes `copy`. */
export async function compact(copy: string, to: string, signal?: AbortSignal): Promise<void> {
  requireRoom(dirname(to), (await stat(copy)).size);
  await rm(to, { force: true });
  const { failure } = await runGently('ovsdb-tool', ['compact', copy, to], { signal });
  if (failure !== undefined) throw new Error(`cannot compact the copy: ${explainToolError(failure)}`);
  await rm(copy);
}
