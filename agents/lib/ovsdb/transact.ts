import * as z from 'zod/mini';
import type { Deadline } from '../system/deadline';
import { type JsonRpc, RefusedError } from './json-rpc';

export type Operation = { op: string } & Record<string, unknown>;

/** Not `z.record`, which would copy each of thousands of rows. */
const Row = z.custom<Record<string, unknown>>((row: unknown) => typeof row === 'object' && row !== null);

const Result = z.object({
  rows: z.optional(z.array(Row)),
  uuid: z.optional(z.tuple([z.literal('uuid'), z.string()])),
  count: z.optional(z.number()),
  error: z.optional(z.string()),
  details: z.optional(z.string()),
});
export type Result = z.infer<typeof Result>;

/** The server turned a transaction down; `reason` is RFC 7047's error string. */
export class TransactionError extends RefusedError {
  constructor(
    database: string,
    readonly reason: string,
    details: string | undefined,
  ) {
    super(`${database}: ${reason}${details ? `: ${details}` : ''}`);
  }
}

export async function transact(
  session: JsonRpc,
  database: string,
  operations: Operation[],
  deadline: Deadline,
): Promise<Result[]> {
  const answer = await session.call('transact', [database, ...operations], deadline);
  return readResults(answer, database, session.name);
}

/** Throws if the transaction that `server` has answered failed. */
export function readResults(answer: unknown, database: string, server: string): Result[] {
  const parsed = z.safeParse(z.array(z.nullable(Result)), answer);
  if (!parsed.success) throw new Error(`${server} gave an unknown answer to a transaction`);
  return parsed.data.map((result) => {
    if (result?.error !== undefined) throw new TransactionError(database, result.error, result.details);
    return result ?? {};
  });
}

const StringMap = z.tuple([z.literal('map'), z.array(z.tuple([z.string(), z.string()]))]);

export function readMap(datum: unknown): Map<string, string> {
  return new Map(z.parse(StringMap, datum)[1]);
}

/** A set's members. OVSDB writes a set of one as the bare member. */
export function readSet(datum: unknown): unknown[] {
  return Array.isArray(datum) && datum[0] === 'set' && Array.isArray(datum[1]) ? datum[1] : [datum];
}
