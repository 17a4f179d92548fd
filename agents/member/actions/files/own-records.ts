import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import { readRecord, valueOf } from '../../../../schemas/record';
import { isRewound, type Records } from '../../../lib/protocol/rewind';
import type { Member } from '../member';
import { memberFile } from './database-files';

// Rule 6: each node keeps a copy of Baton's records beside its databases, since tools that write a whole CIB drop them.

const OwnRecords = z.object({
  format: z.literal(1),
  resource: z.string(),
  records: z.record(z.string(), z.string()),
});

type Keeper = Pick<Member, 'invocation' | 'spec' | 'files'>;

const fileOf = ({ spec }: Keeper): string => memberFile(spec, 'records.json');

export function readOwnRecords(keeper: Keeper): Records {
  const copy = valueOf(readRecord(OwnRecords, keeper.files.read(fileOf(keeper))));
  return copy?.resource === keeper.invocation.resource ? copy.records : {};
}

/** Takes `found` for this node's copy, unless the copy is newer. Says whether it is. */
export function keepRecords(keeper: Keeper, found: Records): { rewound: boolean } {
  const [{ resource }, kept] = [keeper.invocation, readOwnRecords(keeper)];
  if (isDeepStrictEqual(found, kept)) return { rewound: false };
  if (isRewound(found, kept, resource)) return { rewound: true };
  keeper.files.makeFolder(dirname(fileOf(keeper)));
  keeper.files.writeDurably(fileOf(keeper), JSON.stringify({ format: 1, resource, records: found }), 0o600);
  return { rewound: false };
}
