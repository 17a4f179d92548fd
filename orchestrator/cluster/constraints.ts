import { element, select } from '../../agents/pacemaker/xml';
import type { OwnConstraint } from '../../schemas/observed';
import { addToCib, type Cib, spellRole } from './cib';
import { idOf, type Resource } from './resource';
import { runTool } from './tools';

type Wish = Omit<OwnConstraint, 'id'>;

const KINDS = {
  'keep-out': { score: '-INFINITY', masterOnly: false },
  'hand-over-from': { score: '-INFINITY', masterOnly: true },
  // Above any other backup's score, and no more: an unfit member's -INFINITY still wins.
  'hand-over-to': { score: '1000', masterOnly: true },
} as const satisfies Record<OwnConstraint['kind'], unknown>;

/** Holds no character that means anything in XML or an XPath, whatever the node is called. */
export function constraintId(resource: string, { kind, node }: Wish): string {
  return `baton-${kind}-${resource}-${node}`.replace(/[^\w.-]/g, (found) => `_${found.charCodeAt(0)}_`);
}

/** A constraint is Baton's only if its id is the very one that Baton would give it. */
export function readOwnConstraints({ root }: Cib, resource: Resource): OwnConstraint[] {
  return select(root, 'configuration', 'constraints', 'rsc_location').flatMap((location) => {
    const { node = '' } = location.attributes;
    return (Object.keys(KINDS) as OwnConstraint['kind'][])
      .filter((kind) => idOf(location) === constraintId(resource.id, { kind, node }))
      .map((kind) => ({ id: idOf(location), kind, node }));
  });
}

/** False, with nothing changed, if the CIB is no longer `seen`. */
export function addConstraints(seen: Cib, resource: Resource, wishes: Wish[]): Promise<boolean> {
  return addToCib(
    seen,
    wishes.map((wish) => ({
      section: 'constraints',
      markup: element('rsc_location', {
        id: constraintId(resource.id, wish),
        rsc: resource.parent.id,
        node: wish.node,
        score: KINDS[wish.kind].score,
        role: KINDS[wish.kind].masterOnly ? spellRole(seen, 'Promoted') : undefined,
      }),
    })),
  );
}

/** One change. Those that are already gone are no error. */
export async function removeConstraints(resource: string, wishes: Wish[]): Promise<void> {
  const ids = wishes.map((wish) => `@id='${constraintId(resource, wish)}'`).join(' or ');
  const xpath = `/cib/configuration/constraints/rsc_location[${ids}]`;
  await runTool('cibadmin', ['--delete-all', '--force', '--xpath', xpath]);
}
