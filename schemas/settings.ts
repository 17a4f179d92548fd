import * as z from 'zod/mini';
import { LARGEST_BATCH } from './chassis';
import { readBoolean } from './parameter';

// baton.yaml. One definition gives the parsing, the JSON Schema and the reference table.
// No message quotes a value: a slip in the indentation can make a command, and its secret, the value of any key.

export const SETTINGS_FORMAT = 1;

/** Neither may be taken by ssh for an option, nor by a ProxyCommand for shell syntax. */
export const isUser = (text: string): boolean => /^\w[\w.@\\-]*\$?$/.test(text);
export const isHost = (text: string): boolean => /^(\w[\w.@\\-]*@)?[\w:][\w.:%-]*$/.test(text);

/** `read` is given a scalar as the text that was typed, and gives undefined for what is not `expected`. */
interface Kind<T> {
  name: string;
  expected: string;
  /** For editors, which see a scalar as YAML's core schema types it. */
  json: object;
  read: (value: unknown) => T | undefined;
}

const fromText =
  <T>(read: (text: string) => T | undefined) =>
  (value: unknown): T | undefined =>
    typeof value === 'string' && value.trim() !== '' ? read(value.trim()) : undefined;

const word = (name: string, expected: string, fits: (text: string) => boolean): Kind<string> => ({
  name,
  expected,
  json: { type: ['string', 'number', 'null'], minLength: 1 },
  read: fromText((text) => (fits(text) ? text : undefined)),
});

const isName = (text: string): boolean => /^[\p{L}\p{N}_][\p{L}\p{N}_.:-]*$/u.test(text);

const FORMAT: Kind<typeof SETTINGS_FORMAT> = {
  name: 'number',
  expected: String(SETTINGS_FORMAT),
  json: { enum: [SETTINGS_FORMAT, String(SETTINGS_FORMAT), null] },
  read: fromText((text) => (Number(text) === SETTINGS_FORMAT ? SETTINGS_FORMAT : undefined)),
};
const ID = word('id', "a resource's id", isName);
const HOST = word('host', 'a host name or an address, such as n1 or admin@192.0.2.1', isHost);
const USER = word('user', 'the name of an account', isUser);
const FOLDER = word('folder', 'the path of a folder', (text) => !/\p{Cc}/u.test(text));

const FLAG: Kind<boolean> = {
  name: 'yes or no',
  expected: 'yes or no',
  json: {
    type: ['boolean', 'string', 'integer', 'null'],
    pattern: '^([Yy]([Ee][Ss])?|[Nn][Oo]?|[Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee]|[Oo]([Nn]|[Ff][Ff])|[01])$',
    minimum: 0,
    maximum: 1,
  },
  read: fromText(readBoolean),
};

const COMMAND: Kind<string> = {
  name: 'command',
  expected: 'a shell command, as one text; put it in plain quotes, or on the lines after a |',
  json: { type: ['string', 'boolean', 'null'], minLength: 1 },
  // A word processor's quotes are none to YAML or to a shell.
  read: (value) =>
    typeof value === 'string' && /^\s*[^\s‘’“”„]/.test(value) && !value.includes('\0') ? value : undefined,
};

const NODES: Kind<string[]> = {
  name: 'list',
  expected: 'a list of node names, each once, such as [n3, n2]',
  json: { type: ['array', 'string', 'null'], items: { type: ['string', 'number'] }, uniqueItems: true },
  read(value) {
    const items: unknown = typeof value === 'string' ? value.split(',') : value;
    if (!Array.isArray(items)) return undefined;
    const names = items.flatMap((item) => fromText((text) => (isName(text) ? text : undefined))(item) ?? []);
    return new Set(names).size === items.length ? names : undefined;
  },
};

const BATCH: Kind<number> = {
  name: 'number',
  expected: `a number from 1 to ${LARGEST_BATCH}`,
  json: { type: ['integer', 'string', 'null'], pattern: '^\\d+$', minimum: 1, maximum: LARGEST_BATCH },
  read: fromText((text) =>
    /^[1-9]\d*$/.test(text) && Number(text) <= LARGEST_BATCH ? Number(text) : undefined,
  ),
};

const descriptions = z.registry<{ kind: Kind<unknown>; summary: string }>();
const jsonDetails = z.registry<Record<string, unknown>>();

function key<T>(kind: Kind<T>, summary: string): z.ZodMiniOptional<z.ZodMiniType<T>> {
  const read = z.transform((input: unknown, context) => {
    const value = kind.read(input);
    if (value === undefined)
      context.issues.push({ code: 'custom', input, message: `must be ${kind.expected}` });
    return value as T;
  });
  const type = z.optional(z.pipe(z.unknown(), read));
  descriptions.add(type, { kind, summary });
  jsonDetails.add(type, { description: summary, ...kind.json });
  return type;
}

function section<Shape extends z.core.$ZodShape>(
  description: string,
  shape: Shape,
): z.ZodMiniOptional<z.ZodMiniObject<Shape, z.core.$strict>> {
  const type = z.optional(z.strictObject(shape, 'must hold keys, indented below it'));
  jsonDetails.add(type, { description, type: ['object', 'null'] });
  return type;
}

export type Value = string | number | boolean | string[];
export type Section = Partial<Record<string, Value>>;
export type Settings = Partial<Record<string, Value | Section>>;
export type SettingsType = z.ZodMiniType<Settings> & { shape: z.core.$ZodShape };

/** `readDuration` is the command line's, so that both take the same spellings. It gives milliseconds. */
export function defineSettings(readDuration: (text: string) => number | undefined): SettingsType {
  const duration: Kind<number> = {
    name: 'duration',
    expected: 'a time from 1s to 24h, such as 90s, 10m or 2h',
    json: {
      type: ['string', 'number', 'null'],
      pattern: '^\\d+(\\.\\d+)? ?([Ss]([Ee][Cc])?|[Mm]([Ii][Nn])?|[Hh])?$',
      minimum: 1,
      maximum: 86_400,
    },
    read: fromText(readDuration),
  };
  const shape = {
    format: key(FORMAT, "The file's format, which is 1"),
    resource: key(ID, 'The resource, if the cluster has several'),
    via: key(HOST, 'From outside the cluster: the node to reach it through, over ssh'),
    'ssh-user': key(USER, 'Whom to log in as'),
    sudo: key(FLAG, 'Use sudo after logging in'),
    'stop-command': key(COMMAND, 'On RAFT: what stops the member on one node, where no unit does'),
    'start-command': key(COMMAND, 'On RAFT: what starts it'),
    update: section('For baton update, and in part for rollback, restart and the hooks', {
      run: key(COMMAND, 'What updates one node'),
      'health-command': key(COMMAND, 'What must succeed before the next node is begun'),
      'chassis-run': key(COMMAND, "What updates one chassis's host"),
      'chassis-batch': key(BATCH, 'How many hosts of chassis are updated together'),
      order: key(NODES, 'The order in which to take the nodes'),
      timeout: key(duration, 'How long the command may take on one node'),
      'sync-timeout': key(duration, 'How long a stop, a resync or the hand-over may take'),
      'pause-before-master': key(FLAG, 'Pause once the backups are done, before the master is touched'),
      reboot: key(FLAG, 'The command reboots its node'),
      'private-command': key(FLAG, 'Keep the command nowhere'),
      'log-dir': key(
        FOLDER,
        "Where to save each node's output; a relative path starts at this file's folder",
      ),
    }),
    rollback: section('For baton rollback', {
      run: key(COMMAND, 'What puts the old release back on one node'),
    }),
    switchover: section('For baton switchover', {
      timeout: key(duration, 'How long to wait for the new master to take writes'),
    }),
  };
  const type = z.strictObject(shape, 'must hold keys, such as via: n1');
  jsonDetails.add(type, { title: 'baton.yaml', description: "Baton's settings", type: ['object', 'null'] });
  return type;
}

export interface KeyDescription {
  /** The section, if any, and the key. */
  path: string[];
  kind: string;
  summary: string;
}

export function describeKeys({ shape }: { shape: z.core.$ZodShape }, above: string[] = []): KeyDescription[] {
  return Object.entries(shape).flatMap(([name, type]) => {
    const path = [...above, name];
    const found = descriptions.get(type);
    if (found) return { path, kind: found.kind.name, summary: found.summary };
    return describeKeys((type as z.ZodMiniOptional<z.ZodMiniObject>).def.innerType, path);
  });
}

export const buildJsonSchema = (type: SettingsType): object =>
  z.toJSONSchema(type, { target: 'draft-7', io: 'input', metadata: jsonDetails });
