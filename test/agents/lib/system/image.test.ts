import { expect, test } from 'vitest';
import { readImageId } from '../../../../agents/lib/system/image';
import { PODMAN_CONTAINERS } from '../../../../schemas/image';

const [OWN, OTHER] = ['5b'.repeat(32), '7e'.repeat(32)];
const STORE = '/var/lib/containers/storage/overlay';
const MOUNTS = [
  `340 278 0:106 / / rw,relatime - overlay overlay rw,lowerdir=${STORE}/l/WGS64E66DN5MNMDDIGS55CD2RP:${STORE}/l/IHTLP4F33RLXVYD4NKKXBMFTAV,upperdir=${STORE}/7ed6/diff`,
  `346 340 0:103 /containers/storage/overlay-containers/${OWN}/userdata/.containerenv /run/.containerenv rw,relatime - tmpfs tmpfs rw`,
].join('\n');
const LIST = JSON.stringify([
  { id: OTHER, image: 'a'.repeat(64) },
  { id: OWN, image: 'b'.repeat(64), names: ['db-podman-0'] },
]);

const imageWith = (files) => readImageId((file) => files[file]);
const inside = { '/run/.containerenv': '', '/proc/self/mountinfo': MOUNTS };

test('outside a container there is no image, whatever the root is', () => {
  expect(imageWith({ '/proc/self/mountinfo': MOUNTS, [PODMAN_CONTAINERS]: LIST })).toBeUndefined();
});

test('a privileged container is told its image', () => {
  const told = `engine="podman-4.3.1"\nid="${OWN}"\nimageid="${'c'.repeat(64)}"\nrootless=0\n`;
  expect(imageWith({ ...inside, '/run/.containerenv': told })).toBe('c'.repeat(12));
});

test("any other finds itself in Podman's list", () => {
  expect(imageWith({ ...inside, [PODMAN_CONTAINERS]: LIST })).toBe('b'.repeat(12));
});

test.each([undefined, '', LIST.slice(0, -9), '[]', '{}'])(
  'with the list %j, the top layer names it',
  (list) => {
    expect(imageWith({ ...inside, [PODMAN_CONTAINERS]: list })).toBe('local-wgs64e66dn5m');
  },
);

test('a root that is no overlay gives no name', () => {
  expect(
    imageWith({ ...inside, '/proc/self/mountinfo': '1 0 8:1 / / rw - xfs /dev/sda1 rw' }),
  ).toBeUndefined();
});
