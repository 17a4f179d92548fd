import { boundController, CONTROLLER_KEYS, type ReleaseRange } from '../../../core/decide/ovn-releases';

// `other_config` is most of a chassis's row, and megabytes for a large fleet. So the server sorts the chassis by their
// keys, and sends only names. A condition can test a pair and not a key, so it lists the values that a key can have.

/** The conditions that select some chassis, and the range that they prove. A later probe narrows an earlier one. */
export interface Probe extends ReleaseRange {
  where: unknown[];
}

const KEYS = [...CONTROLLER_KEYS.keys()];
const BOOLEANS = ['true', 'false'];

/** The one key that is no boolean holds an address, and shows only where that is not set. */
const valuesOf = (key: string): string[] => (key === 'ovn-evpn-local-ip' ? [''] : BOOLEANS);

/** A map has one value for a key, so each value needs a condition of its own. */
const lacking = (keys: string[]): unknown[] =>
  [0, 1].map((at) => {
    const pairs = keys.flatMap((key) =>
      valuesOf(key)
        .slice(at, at + 1)
        .map((value) => [key, value]),
    );
    return ['other_config', 'excludes', ['map', pairs]];
  });

/** Each chassis meets the probe of the last key that it has, and one more if it lacks an earlier key that tells more. */
export const PROBES: Probe[] = KEYS.flatMap((key, at) => {
  const [held, later] = [KEYS.slice(0, at + 1), KEYS.slice(at + 1)];
  const range = boundController(held);
  const narrower = KEYS.slice(0, at).flatMap((missing) => {
    const { olderThan = Infinity } = boundController(held.filter((each) => each !== missing));
    return olderThan < (range.olderThan ?? Infinity) ? { absent: [missing], ...range, olderThan } : [];
  });
  return [{ absent: [], ...range }, ...narrower].flatMap(({ absent, ...proven }) =>
    valuesOf(key).map((value) => ({
      where: [['other_config', 'includes', ['map', [[key, value]]]], ...lacking([...later, ...absent])],
      ...proven,
    })),
  );
});
