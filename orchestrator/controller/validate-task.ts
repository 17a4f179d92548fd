import type { ControllerSettings } from '../../schemas/controller-parameters';
import type { Observation } from '../backends/pacemaker/observe';
import { validateDue } from '../snapshots/locations/validate';
import { loginOf, type Outcome } from './outcome';

/** A location that is Unavailable has been validated all the same: that is a finding, and no failure. */
export async function validateWhenDue(seen: Observation, settings: ControllerSettings): Promise<Outcome> {
  const defaultFrequency = settings.validation_frequency;
  const { locations, dueIn } = await validateDue(seen, { ...loginOf(settings), defaultFrequency });
  const notes = locations.map(
    ({ name, phase, reason }) => `location ${name} is ${phase}${reason ? `: ${reason}` : ''}`,
  );
  return { dueIn, notes };
}
