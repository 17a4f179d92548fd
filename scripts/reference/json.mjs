// What --json prints, from the zod definitions. It reads their source, since the meanings are in its comments.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { code, codes, table } from './markdown.mjs';

/** Each output, with the file and the name of its definition. */
const OUTPUTS = [
  ['`baton status`', 'status', 'Status'],
  ['`baton doctor`', 'doctor', 'Diagnosis'],
  ['`baton chassis`', 'chassis', 'ChassisList'],
  ['`baton chassis --plan`', 'chassis', 'ChassisPlan'],
  ['`baton history`', 'command-history', 'HistoryListing'],
  ['`baton install-agents`', 'deployment', 'AgentsResult'],
  ['`baton setup`', 'deployment', 'SetupResult'],
  ['`baton adopt`', 'adoption', 'AdoptResult'],
  ['`baton switchover`', 'switchover', 'SwitchoverReport'],
  ['`baton update`, `rollback`, `restart`, `schema upgrade`', 'update-event', 'UpdateEvent'],
  ['`baton hook`', 'hook', 'HookResult'],
  ['`baton salvage`', 'salvage', 'SalvageReport'],
  ['`baton migrate`', 'migration', 'MigrateResult'],
  ['`baton schema diff`', 'schema-diff', 'SchemaDiff'],
  ['`baton schema rehearse`', 'rehearsal', 'Rehearsal'],
  ['`baton snapshot create`', 'snapshot', 'CreatedSnapshot'],
  ['`baton snapshot list`', 'snapshot', 'SnapshotList'],
  ['`baton snapshot verify`', 'snapshot', 'Verification'],
  ['`baton snapshot diff`', 'snapshot', 'SnapshotDiff'],
  ['`baton snapshot restore`', 'snapshot', 'Restoration'],
  ['`baton snapshot prune`, `delete`', 'snapshot', 'Pruning'],
  ['Any of those, on failure', 'snapshot', 'SnapshotFailure'],
  ["A snapshot's `manifest.json`", 'snapshot', 'Manifest'],
  ['`baton snapshot location list`, `validate`', 'location', 'LocationList'],
  ['`baton snapshot location add`, `set`', 'location', 'LocationStatus'],
  ['`baton controller --once`', 'controller', 'TaskResult'],
];

const SCALARS = {
  string: 'string',
  datetime: 'string',
  int: 'integer',
  number: 'number',
  boolean: 'boolean',
};

const readComment = (node) =>
  (ts.getTextOfJSDocComment(node.jsDoc?.at(-1)?.comment) ?? '')
    .replace(/^- (\S+):(.*)$/gm, (_, value, meaning) => `${code(value)}:${meaning}.`)
    .replace(/\s+/g, ' ');

export function formatJson(folder) {
  const files = new Map();
  /** The objects that have a section, in the order in which they were first linked to. */
  const sections = new Map();

  function readSource(name) {
    const path = join(folder, `${name}.ts`);
    if (!files.has(path)) {
      files.set(path, ts.createSourceFile(path, readFileSync(path, 'utf8'), ts.ScriptTarget.Latest, true));
    }
    return files.get(path);
  }

  /** The constant that `name` means in `file`, through any import. */
  function resolve(file, name) {
    for (const statement of file.statements) {
      const isNamed = (each) => each.name.text === name;
      const constant = statement.declarationList?.declarations.find(isNamed);
      if (constant) {
        const isExported = statement.modifiers !== undefined;
        return { name, value: constant.initializer, comment: readComment(statement), isExported };
      }
      if (statement.importClause?.namedBindings?.elements?.some(isNamed)) {
        return resolve(readSource(statement.moduleSpecifier.text), name);
      }
    }
    throw new Error(`${file.fileName} does not define ${name}`);
  }

  const follow = (identifier) => resolve(identifier.getSourceFile(), identifier.text);

  /** The properties of an object's definition, and undefined for any other. */
  function listFields(node) {
    if (ts.isIdentifier(node)) return listFields(follow(node).value);
    if (ts.isObjectLiteralExpression(node)) {
      return node.properties.flatMap((each) =>
        ts.isSpreadAssignment(each) ? listFields(each.expression) : each,
      );
    }
    if (!['object', 'looseObject', 'extend'].includes(node.expression.name.text)) return undefined;
    return [...new Map(node.arguments.flatMap(listFields).map((each) => [each.name.text, each])).values()];
  }

  function link(constant) {
    const other = sections.get(constant.name);
    if (other && other.value !== constant.value) throw new Error(`two outputs have a ${constant.name}`);
    sections.set(constant.name, constant);
    return `[${constant.name}](#${constant.name.toLowerCase()})`;
  }

  /** The type in words. An object that is not exported brings its `fields`, which follow `path`. */
  function describe(node, path) {
    if (ts.isIdentifier(node)) {
      const constant = follow(node);
      if (constant.isExported && listFields(node)) return { type: link(constant) };
      return { ...describe(constant.value, path), comment: constant.comment };
    }
    const kind = node.expression.name.text;
    const [first, second] = node.arguments;
    const around = (before, inner, after = '') => ({ ...inner, type: before + inner.type + after });
    if (kind in SCALARS) return { type: SCALARS[kind] };
    if (kind === 'check') return describe(node.expression.expression, path);
    if (kind === '_default' || kind === 'catch') return describe(first, path);
    if (kind === 'nullable') return around('', describe(first, path), ', or null');
    if (kind === 'optional') return around('', describe(first, path), ', or absent');
    if (kind === 'array') return around('list of ', describe(first, `${path}[]`));
    if (kind === 'record') return around('map of ', describe(second, `${path}.KEY`));
    if (kind === 'literal') return { type: code(first.text) };
    if (kind === 'enum' && first.elements.every(ts.isStringLiteral))
      return { type: codes(first.elements.map(({ text }) => text)) };
    if (kind === 'union') {
      const parts = first.elements.map((each) => describe(each, path));
      return { ...parts[0], type: parts.map(({ type }) => type).join(', ') };
    }
    if (!listFields(node)) throw new Error(`cannot describe z.${kind} in ${node.getSourceFile().fileName}`);
    return { type: 'object', fields: listRows(node, `${path}.`) };
  }

  function listRows(object, prefix = '') {
    return listFields(object).flatMap((field) => {
      const path = prefix + field.name.text;
      const { type, comment = '', fields = [] } = describe(field.initializer ?? field.name, path);
      return [[code(path), type, `${readComment(field)} ${comment}`], ...fields];
    });
  }

  const blocks = [
    '# JSON output',
    'With `--json`, every field is present unless its type says otherwise, and `null` means unknown or none. Later versions may add fields and codes. A `code` is stable, and a `why` is a sentence for people.',
    table(
      ['Output', 'Object'],
      OUTPUTS.map(([output, file, name]) => [output, link(resolve(readSource(file), name))]),
    ),
  ];
  // Listing a section's rows may add sections, which the iterator then reaches.
  for (const { name, value, comment } of sections.values()) {
    blocks.push(`## ${name}`, comment, table(['Field', 'Type', 'Meaning'], listRows(value)));
  }
  return blocks;
}
