import { type Access, chooseBackend } from '../backends/choose';
import type { View } from '../core/backend';

export async function observeStored(access: Access): Promise<View> {
  return (await chooseBackend(access)).observe(access.resource);
}
