import { listColocations, listLocations } from '../../../../agents/lib/cib/constraints';
import { toDeleteConstraint, toSetScore } from '../../../../agents/lib/cib/decide/mends';
import { isOptIn } from '../../../../agents/lib/cib/eligibility';
import { listClauses } from '../../../../agents/lib/cib/location-clauses';
import { listLineageIds, listPrimitives, readStickiness } from '../../../../agents/lib/cib/resources';
import { ANCHOR_SCORE } from '../../../../agents/lib/protocol/arbiter';
import { INFINITY, type Placement } from '../../../../schemas/observed';
import { listKeptOut } from '../../../core/decide/members';
import { findUnfinished } from '../../../core/update/decide/record';
import { finding, type Verdict } from '../decide/check';
import { type Mend, run } from '../decide/mend';
import { type Configured, setMeta } from './check';
import { listVipIds } from './vip';

const spellScore = (score: number): string => (score === INFINITY ? 'INFINITY' : String(score));

/** What `pcs resource ban` and `move` leave. */
const isLeftover = ({ id }: Placement): boolean => id.startsWith('cli-');

const remove = (location: string): Mend => run(...toDeleteConstraint('location', location));

function checkStickiness({ cib, primitive }: Configured): Verdict[] {
  const tied = listColocations(cib)
    .filter((it) => it.withMaster && it.score > 0 && listLineageIds(primitive).includes(it.withResource))
    .map(({ resource }) => resource);
  return listPrimitives(cib)
    .filter((each) => listLineageIds(each).some((id) => tied.includes(id)))
    .map((each) => ({ id: each.id, stickiness: readStickiness(each) }))
    .filter(({ stickiness }) => stickiness >= ANCHOR_SCORE)
    .map(({ id, stickiness }) => {
      const why = `${id} has a stickiness of ${spellScore(stickiness)}, which Pacemaker adds to the master's score, so no better score moves the master`;
      return finding('sticky-master', why, setMeta(cib, id, 'resource-stickiness', '0'));
    });
}

function checkPlacements(seen: Configured): Verdict[] {
  const { cib, cluster, primitive } = seen;
  const { placements, members } = cluster;
  const locations = listLocations(cib);
  // Only among the constraints on these, since another resource's may share a rule.
  const ours = [listLineageIds(primitive), listVipIds(seen)].flatMap((lineage) => listClauses(cib, lineage));
  const findOwner = (rule: string): string | undefined =>
    locations.findLast(({ id, rules }) => rules.includes(rule) && ours.some((it) => it.id === id))?.id;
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
    const location = locations.find((each) => each.id === id && (isOptIn(cib) || each.exclusive));
    const invites = location?.scores.filter(({ score }) => score > 0) ?? [];
    return invites.length > 0 && placement.score > 0 && !isLeftover(placement)
      ? invites.flatMap((each) => run(...toSetScore(each, '0')))
      : remove(id);
  }

  const verdicts = new Map<string, Verdict>();
  for (const placement of [...placements].sort((a, b) => a.node.localeCompare(b.node))) {
    const id = findOwner(placement.id) ?? placement.id;
    const [code, why = ''] = explain(placement) ?? [];
    if (code && !verdicts.has(id))
      verdicts.set(id, finding(code, `${id} ${why}`, undo(placement, id), placement.node));
  }
  return [...verdicts.values()];
}

function checkOwn({ cluster }: Configured): Verdict[] {
  const { claims, updateUnreadable, resource } = cluster;
  const updating = updateUnreadable ?? findUnfinished(cluster) !== undefined;
  const keepOuts = (updating ? [] : listKeptOut(cluster)).map(({ id, node }) =>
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

export const checkPins = (seen: Configured): Verdict[] =>
  [checkStickiness, checkPlacements, checkOwn].flatMap((check) => check(seen));
