import * as z from 'zod/mini';
import { LOCAL_IMAGE, PODMAN_CONTAINERS } from '../../../schemas/image';
import { readRecord, valueOf } from '../../../schemas/record';
import { readIfReadable } from './files';

const CONTAINER_ENVIRONMENT = '/run/.containerenv';
/** As long as `podman images` shows an id. */
const ID_LENGTH = 12;

const Containers = z.array(z.object({ id: z.string(), image: z.optional(z.string()) }));

function lookUpImage(mounts: string, list: string | undefined): string | undefined {
  const container = /-containers\/([0-9a-f]{64})\/userdata\/\.containerenv /.exec(mounts)?.[1];
  const containers = valueOf(readRecord(Containers, list));
  return containers?.find(({ id }) => id === container)?.image;
}

/** Podman gives each layer a random name on each host, and the root's topmost one stands for the image. */
function nameTopLayer(mounts: string): string | undefined {
  const root = mounts.split('\n').find((line) => line.split(' ')[4] === '/');
  const layer = /lowerdir\+?=(?:[^:, ]*\/)?l\/(\w+)/.exec(root ?? '')?.[1];
  return layer && LOCAL_IMAGE + layer.slice(0, ID_LENGTH).toLowerCase();
}

/**
 * The image of the Podman container that this process runs in; undefined outside one. Podman tells only a
 * privileged container its image, so there are two more sources. The last cannot be compared between hosts.
 */
export function readImageId(read = readIfReadable): string | undefined {
  const told = read(CONTAINER_ENVIRONMENT);
  if (told === undefined) return undefined;
  const mounts = read('/proc/self/mountinfo') ?? '';
  const id = /^imageid="([0-9a-f]+)"$/m.exec(told)?.[1] ?? lookUpImage(mounts, read(PODMAN_CONTAINERS));
  return id ? id.slice(0, ID_LENGTH) : nameTopLayer(mounts);
}
