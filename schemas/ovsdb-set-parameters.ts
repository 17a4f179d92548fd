import * as z from 'zod/mini';
import { checkPeerAddress, OvndbParameters } from './ovndb-parameters';
import { choice, define, readBoolean, type Words } from './parameter';

/** Each has a server of its own, which every monitor asks. */
const MOST_DATABASES = 8;

interface Kind<T> {
  /** What a list of them is called in a message. */
  plural: string;
  read: (text: string) => T | undefined;
  separator?: RegExp;
}

/** An id of RFC 7047 that is not reserved. */
const ID = '[A-Za-z]\\w{0,63}';

const normalize = (path: string): string => path.replace(/\/+/g, '/');

const NAMES: Kind<string> = {
  plural: 'database names',
  read: (text) => (RegExp(`^${ID}$`).test(text) ? text : undefined),
};

const PATHS: Kind<string> = {
  plural: 'absolute paths of files',
  // A path may hold a space.
  separator: /\s*,\s*|\s+(?=\/)/,
  read: (text) => (/^\/.*[^/]$/.test(text) ? normalize(text) : undefined),
};

const PORTS: Kind<number> = {
  plural: 'whole numbers from 1 to 65535',
  read: (text) =>
    /^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65535 ? Number(text) : undefined,
};

const PLACES: Kind<{ table: string; column: string }> = {
  plural: 'TABLE or TABLE.COLUMN',
  read: (text) => {
    const [, table, column = 'external_ids'] = RegExp(`^(${ID})(?:\\.(${ID}))?$`).exec(text) ?? [];
    return table === undefined ? undefined : { table, column };
  },
};

const FLAGS: Kind<boolean> = { plural: 'yes or no', read: readBoolean };

/** Commas or spaces part the entries. */
function list<T>(kind: Kind<T>, words: Words & { fallback?: string }): z.ZodMiniType<T[]> {
  const separator = kind.separator ?? /\s*,\s*|\s+/;
  return define(
    { ...words, type: 'string', required: words.fallback === undefined },
    `${kind.plural}, separated by commas`,
    (text) => {
      const entries = text.replace(/\s*,$/, '').split(separator).map(kind.read);
      return entries.every((entry) => entry !== undefined) ? entries : undefined;
    },
  );
}

const optionalPath = (words: Words): z.ZodMiniType<string | undefined> =>
  define({ ...words, type: 'string', required: false }, 'an absolute path', (text) =>
    text.startsWith('/') ? normalize(text) : undefined,
  );

const keyFile = (summary: string): z.ZodMiniType<string | undefined> =>
  optionalPath({ summary, detail: 'A PEM file. Required with protocol=ssl, and otherwise not read.' });

const IN_ORDER = 'One for each of databases, in the same order.';

const common = OvndbParameters.shape;

const shape = {
  master_ip: common.master_ip,
  databases: list(NAMES, {
    summary: 'The names of the databases, separated by commas',
    detail: `As their schemas spell them; at most ${MOST_DATABASES}. They are promoted, copied and converted together.`,
  }),
  schemas: list(PATHS, { summary: 'The installed schema files', detail: IN_ORDER }),
  files: list(PATHS, {
    summary: 'The database files',
    detail: `${IN_ORDER} One that is missing is created.`,
  }),
  ports: list(PORTS, { summary: 'Ports for clients', detail: IN_ORDER }),
  peer_ports: list(PORTS, { summary: 'Ports on which other members copy', detail: IN_ORDER }),
  position_tables: list(PLACES, {
    summary: 'The tables whose one row holds the position',
    detail: `${IN_ORDER} Each is a root table with maxRows 1. The position goes in its external_ids, or with TABLE.COLUMN in another map of strings.`,
  }),
  use_connection_table: list(FLAGS, {
    fallback: 'no',
    summary: "Listen for clients through the data's Connection table, as OVN does",
    detail:
      'One answer for all databases, or one for each. With yes, the position table needs a connections column, and rows that you add there are served too.',
  }),
  protocol: choice(['tcp', 'ssl'], { fallback: 'tcp', summary: 'Protocol for clients and other members' }),
  private_key: keyFile('Private key'),
  certificate: keyFile('Certificate'),
  ca_cert: keyFile('CA certificate'),
  run_dir: optionalPath({
    summary: 'The folder for sockets and pidfiles',
    detail:
      'They are named after the files: x.db has x.sock, x.ctl and x.pid. By default /run/baton/ID/servers.',
  }),
  log_dir: optionalPath({
    summary: "The folder for the servers' logs",
    detail: 'x.db has x.log. By default /var/log/baton/ID.',
  }),
  inactive_probe_interval: common.inactive_probe_interval,
  inactive_probe_interval_to_master: common.inactive_probe_interval_to_master,
  listen_on_master_ip_only: common.listen_on_master_ip_only,
  schema_upgrade: common.schema_upgrade,
  chain_above_mb: common.chain_above_mb,
  peer_address: common.peer_address,
};

/** What a database's sockets, pidfile and log are named after. */
export const stemOf = (file: string): string => file.replace(/^.*\/|\.db$/g, '');

/** Baton's own databases, and its processes, which are known by name as the servers are. */
const RESERVED = /^(Baton_.*|background|companion|watcher)$/;

const PER_DATABASE = ['schemas', 'files', 'ports', 'peer_ports', 'position_tables'] as const;

const findTwice = <T>(entries: T[]): T | undefined =>
  entries.find((each, at) => entries.indexOf(each) !== at);

type Values = z.infer<z.ZodMiniObject<typeof shape>>;

/** Each is a parameter's name and what is wrong with it. */
function listMistakes(value: Values): [keyof Values, string][] {
  const { databases, files, ports } = value;
  if (databases.length > MOST_DATABASES)
    return [['databases', `may name at most ${MOST_DATABASES}, not ${databases.length}`]];
  const mistakes: [keyof Values, string][] = [];
  const refuse = (name: keyof Values, culprit: string | number | undefined, what: string): void => {
    if (culprit !== undefined) mistakes.push([name, what.replace('%', () => String(culprit))]);
  };
  const wanted = `one entry for each of databases (${databases.length}), not %`;
  for (const name of PER_DATABASE) {
    if (value[name].length !== databases.length) refuse(name, value[name].length, `must have ${wanted}`);
  }
  if (![1, databases.length].includes(value.use_connection_table.length))
    refuse('use_connection_table', value.use_connection_table.length, `must have one entry, or ${wanted}`);
  if (mistakes.length > 0) return mistakes;

  const reserved = databases.find((name) => RESERVED.test(name));
  const schemaFile = files.find((file) => value.schemas.includes(file));
  const clientPort = value.peer_ports.find((port) => ports.includes(port));
  refuse('databases', findTwice(databases), 'names % twice');
  refuse('databases', reserved, 'may not name %, which Baton uses');
  refuse('files', findTwice(files.map(stemOf)), 'has two named %, whose sockets would be the same');
  refuse('files', schemaFile, 'names %, which is in schemas');
  refuse('ports', findTwice(ports), 'names % twice');
  refuse('peer_ports', findTwice(value.peer_ports), 'names % twice');
  refuse('peer_ports', clientPort, 'names %, which is in ports');
  for (const name of ['private_key', 'certificate', 'ca_cert'] as const) {
    if (value.protocol === 'ssl' && value[name] === undefined)
      mistakes.push([name, 'is required with protocol=ssl']);
  }
  const mistake = checkPeerAddress(value);
  if (mistake) mistakes.push(['peer_address', mistake]);
  return mistakes;
}

/** The parameters of ocf:baton:ovsdb-set. Those that it shares with the OVN agent are that one's. */
export const OvsdbSetParameters = z.object(shape).check((context) => {
  for (const [name, message] of listMistakes(context.value))
    context.issues.push({ code: 'custom', input: context.value, path: [name], message });
});
export type OvsdbSetParameters = z.infer<typeof OvsdbSetParameters>;
