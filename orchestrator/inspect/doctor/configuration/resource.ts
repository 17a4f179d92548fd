import { findBundle } from '../../../../agents/lib/cib/bundle';
import { toMakePromotable } from '../../../../agents/lib/cib/decide/mends';
import { findMissingInvitation } from '../../../../agents/lib/cib/eligibility';
import {
  type ConfiguredResource,
  listLineageIds,
  readFlag,
  readMeta,
} from '../../../../agents/lib/cib/resources';
import { finding, type Verdict } from '../decide/check';
import { run } from '../decide/mend';
import { type Configured, invite, setMeta } from './check';

/** A clone sends the notifications, and its primitive may still decline them. A bundle goes by its primitive. */
function listWithoutNotify(primitive: ConfiguredResource, parent: ConfiguredResource): ConfiguredResource[] {
  const notifies = readFlag([primitive, parent], 'notify');
  if (parent.kind === 'bundle') return notifies ? [] : [primitive];
  const declines = readFlag([primitive], 'notify') === false && !notifies;
  return [...(readFlag([parent], 'notify') ? [] : [parent]), ...(declines ? [primitive] : [])];
}

export function checkResource({ cib, primitive, container }: Configured): Verdict[] {
  const { parent = primitive } = primitive;
  const bundle = findBundle(cib, primitive.id);
  const verdicts: Verdict[] = [];
  const promotable = bundle
    ? bundle.container.promotedMax > 0
    : parent.kind === 'master' || readFlag([parent], 'promotable');
  if (!promotable) {
    const mend = container
      ? run(...toMakePromotable(parent.id, container.engine))
      : setMeta(cib, parent.id, 'promotable', 'true');
    verdicts.push(
      finding('not-promotable', `${parent.id} is not promotable, so it never has a master`, mend),
    );
  }
  const notify = listWithoutNotify(primitive, parent).flatMap(({ id }) => setMeta(cib, id, 'notify', 'true'));
  if (notify.length > 0)
    verdicts.push(finding('no-notify', 'notify is off, so backups are not told of a new master', notify));
  if (parent.kind === 'bundle' && readMeta([primitive, parent], 'container-attribute-target') !== 'host') {
    const why = "scores are kept by container, and a container's name does not stay with its host's files";
    const mend = setMeta(cib, primitive.id, 'container-attribute-target', 'host');
    verdicts.push(finding('attributes-not-on-host', why, mend));
  }
  // Last, since the members then start.
  const uninvited = findMissingInvitation(cib, listLineageIds(primitive));
  if (uninvited) {
    const why = `${uninvited.resource} runs only where a location constraint invites it, and none does`;
    verdicts.push(finding('not-invited', why, invite(cib, uninvited.resource, uninvited.nodes)));
  }
  return verdicts;
}
