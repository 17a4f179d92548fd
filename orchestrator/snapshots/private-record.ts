import type * as z from 'zod/mini';
import { readRecord, valueOf } from '../../schemas/record';
import { isLive, runTool } from '../nodes/tools';

/** By node, the records that can be read in what `attrd_updater --query --all` has printed. */
export function parseRecords<T>(definition: z.ZodMiniType<T>, output: string): Map<string, T> {
  const records = new Map<string, T>();
  for (const [, node = '', value = ''] of output.matchAll(/ host="(.*)" value="([\w-]+)"/g)) {
    const record = valueOf(readRecord(definition, Buffer.from(value, 'base64url').toString()));
    if (record) records.set(node, record);
  }
  return records;
}

/**
 * A record in a private node attribute, which reaches every node but not the CIB, and so causes no transition. It is in
 * base64, since Pacemaker's versions differ in how they quote a value. A saved CIB has none.
 */
export class PrivateRecord<T> {
  constructor(
    private readonly definition: z.ZodMiniType<T>,
    private readonly name: string,
    private readonly timeout?: number,
  ) {}

  /** Never fails: to ask for an attribute that was never set is an error like any other. */
  async read(): Promise<Map<string, T>> {
    return parseRecords(
      this.definition,
      await this.run('--query', '--all', '--name', this.name).catch(() => ''),
    );
  }

  /** Without a `record`, it erases the node's. */
  async write(node: string, record: T | undefined): Promise<void> {
    const change = record
      ? ['--update', Buffer.from(JSON.stringify(record)).toString('base64url')]
      : ['--delete'];
    await this.run('--private', '--name', this.name, '--node', node, ...change);
  }

  private async run(...args: string[]): Promise<string> {
    return isLive() ? runTool('attrd_updater', args, { timeout: this.timeout }) : '';
  }
}
