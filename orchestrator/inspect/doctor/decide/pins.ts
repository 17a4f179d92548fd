import { toDeleteConstraint, toSetScore } from '../../../../agents/lib/cib/decide/mends';
import { ANCHOR_SCORE } from '../../../../agents/lib/protocol/arbiter';
import { INFINITY, type Placement } from '../../../../schemas/observed';
import { findUnfinished } from '../../../core/update/decide/record';
import { type CheckInput, type Checker, finding, type Verdict } from './check';
import { overrideMeta } from './configure';
import { type Mend, run } from './mend';

const spellScore = (score: number): string => (score === INFINITY ? 'INFINITY' : String(score));

/** What `pcs resource ban` and `move` leave. */
const isLeftover = ({ id }: Placement): boolean => id.startsWith('cli-');

const remove = (location: string): Mend => run(...toDeleteConstraint('location', location));

function checkStickiness({ configuration }: CheckInput): Verdict[] {
  return configuration.colocated
    .filter(({ stickiness }) => stickiness >= ANCHOR_SCORE)
    .map(({ id, stickiness }) => {
      const why = `${id} has a stickiness of ${spellScore(stickiness)}, which Pacemaker adds to the master's score, so no better score moves the master`;
      return finding('sticky-master', why, overrideMeta(configuration, id, 'resource-stickiness', '0'));
    });
}

function checkPlacements({ cluster: { placements, members }, configuration }: CheckInput): Verdict[] {
  const nodes = members.map(({ node }) => node);
  const bans = placements.filter(({ score }) => score === -INFINITY);
  const promotable = nodes.filter((node) => !bans.some((ban) => ban.node === node && !isLeftover(ban)));
  const weigh = (node: string): number =>
    Math.min(
      INFINITY,
      placements.reduce((sum, each) => sum + (each.node === node ? Math.max(0, each.score) : 0), 0),
    );
  const least = Math.min(...promotable.map(weigh));

  function explain(placement: Placement): [code: string, why: string] | undefined {
    const { node, score, on } = placement;
    const what = on === 'master' ? 'the master' : 'its member';
    if (isLeftover(placement)) {
      return score < 0
        ? ['leftover-ban', `is left from a ban or a move, and keeps ${what} off this node`]
        : ['leftover-move', 'is left from a move, and pulls the master back whenever this node returns'];
    }
    if (!nodes.includes(node)) return undefined;
    if (score === -INFINITY && on === 'master' && promotable.length < 2)
      return ['master-pinned', 'keeps the master off this node, and no other is left to fail over to'];
    if (score >= ANCHOR_SCORE && weigh(node) - least >= ANCHOR_SCORE)
      return [
        'master-pinned',
        `prefers this node by ${spellScore(score)}, and pulls the master back whenever it returns`,
      ];
    return undefined;
  }

  /** Where a preference may be all that invites a resource to its node, it stays, with no weight. */
  function undo(placement: Placement, id: string): Mend {
    const invites = configuration.invitations[id];
    return invites && placement.score > 0 && !isLeftover(placement)
      ? invites.flatMap((each) => run(...toSetScore(each, '0')))
      : remove(id);
  }

  const verdicts = new Map<string, Verdict>();
  for (const placement of [...placements].sort((a, b) => a.node.localeCompare(b.node))) {
    const id = configuration.ruleOwners[placement.id] ?? placement.id;
    const [code, why = ''] = explain(placement) ?? [];
    if (code && !verdicts.has(id))
      verdicts.set(id, finding(code, `${id} ${why}`, undo(placement, id), placement.node));
  }
  return [...verdicts.values()];
}

function checkOwn({ cluster }: CheckInput): Verdict[] {
  const { constraints, claims, updateUnreadable, resource } = cluster;
  const updating = updateUnreadable ?? findUnfinished(cluster) !== undefined;
  const keepOuts = constraints
    .filter(({ kind }) => kind === 'keep-out' && !updating)
    .map(({ id, node }) =>
      finding('leftover-ban', `${id} keeps it out, and no update is under way`, remove(id), node),
    );
  const holds = claims
    .filter(({ kind, expires }) => kind === 'hold' && expires === undefined)
    .map(({ name, by, to, from }) => {
      const why = `${by}'s hold ${name} keeps the master ${to === undefined ? 'off' : 'on'} this node until it is released`;
      const mend = run('baton', 'switchover', '--resource', resource, '--release', name, '--yes');
      return finding('master-held', why, mend, to ?? from);
    });
  return [...keepOuts, ...holds];
}

export const checkPins: Checker = (seen) =>
  [checkStickiness, checkPlacements, checkOwn].flatMap((check) => check(seen));
