// Mends use Pacemaker's own tools: they are the same in every version, and honour CIB_file.

export interface Xml {
  name: string;
  attributes: Record<string, string | undefined>;
  children: Xml[];
}

export interface Step {
  words: (string | Xml)[];
  /** Where it must run as root, if not wherever Pacemaker's tools do. */
  node?: string;
  /** A file of the operator's that it reads. */
  input?: string;
}

/** Each step runs if the one before it succeeded. */
export type Mend = Step[];

export const xml = (name: string, attributes: Xml['attributes'] = {}, ...children: Xml[]): Xml => ({
  name,
  attributes,
  children,
});

export const run = (...words: Step['words']): Mend => [{ words }];
export const runOn = (node: string, ...words: string[]): Mend => [{ node, words }];

/** Sets the attributes that it names, and adds the children that are missing. */
export const modify = (target: Xml): Mend => run('cibadmin', '--modify', '--xml-text', target);

export const remove = (name: string, id: string): Mend =>
  run('cibadmin', '--delete', '--xml-text', xml(name, { id }));

export const replace = (target: Xml): Mend => run('cibadmin', '--replace', '--xml-text', target);

export const addConstraint = (constraint: Xml): Mend =>
  run('cibadmin', '--create', '--scope', 'constraints', '--xml-text', constraint);

/** Without --force, a value that a clone's primitive has would be changed in the clone's stead. */
export const setMeta = (resource: string, name: string, value: string): Mend =>
  run(
    ...['crm_resource', '--resource', resource, '--meta', '--force'],
    ...['--set-parameter', name, '--parameter-value', value],
  );

export const addOperation = (resource: string, attributes: Xml['attributes']): Mend =>
  modify(xml('primitive', { id: resource }, xml('operations', {}, xml('op', attributes))));

export function findFreeId(wanted: string, taken: string[]): string {
  let id = wanted;
  for (let count = 1; taken.includes(id); count++) id = `${wanted}-${count}`;
  return id;
}
