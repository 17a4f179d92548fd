import type { Installation } from '../../../../schemas/installation';
import type { Rehearsal } from '../../../../schemas/rehearsal';
import type { UpdateRecord } from '../../../../schemas/update-record';
import { warnOfJump, warnOfSchemaJump } from '../../../core/decide/ovn-releases';

/** When OVN's ovn-controllers are to be updated, beside the central nodes. */
export type ControllerOrder = 'first' | 'last';

function isJump(before: Installation, after: Installation): boolean {
  const schemas = Object.entries(before.schemas).map(([key, from]) => ({
    key,
    from,
    to: after.schemas[key] ?? from,
  }));
  const warnings = [warnOfJump(before.versions.northd, after.versions.northd), warnOfSchemaJump(schemas)];
  return warnings.some((warning) => warning?.code === 'version-jump');
}

/** First, unless the rehearsal or a node that is already updated shows a jump. Undefined if they are not concerned. */
export function orderControllers(
  { kind, nodes }: Pick<UpdateRecord, 'kind' | 'nodes'>,
  rehearsal?: Pick<Rehearsal, 'warnings'>,
): ControllerOrder | undefined {
  const seen = nodes.flatMap(({ before, after }) => [before, after]).filter((each) => each !== undefined);
  if (kind !== 'update' || !seen.some(({ schemas }) => schemas.sb)) return undefined;
  const jumps =
    rehearsal?.warnings.some(({ code }) => code === 'version-jump') === true ||
    seen.some((before) => seen.some((after) => isJump(before, after)));
  return jumps ? 'last' : 'first';
}
