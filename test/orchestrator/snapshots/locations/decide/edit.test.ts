import { expect, test } from 'vitest';
import {
  MOST_LOCATIONS,
  planAddition,
  planChange,
  planRemoval,
  type LocationOptions,
} from '../../../../../orchestrator/snapshots/locations/decide/edit';
import { UNCONFIGURED } from '../../../../../orchestrator/snapshots/locations/registry';

const S3 = { endpoint: 'HTTPS://S3.example.net:443/', bucket: 'ovn' };
const add = (wish: LocationOptions, name = 'far') => planAddition(UNCONFIGURED, name, wish);

test('a bucket is stored in one spelling, with nothing else that was given', () => {
  const wish = { ...S3, prefix: '/a//b/', credentialsFile: '/etc//keys', default: true, sshUser: 'ada' };
  const record = add(wish);
  expect(record.default).toBe('far');
  expect(record.locations[1]).toEqual({
    ...{ name: 'far', kind: 's3', endpoint: 'https://s3.example.net', bucket: 'ovn', prefix: 'a/b' },
    ...{ region: 'us-east-1', addressing: 'path', credentialsFile: '/etc/keys' },
  });
  expect(planAddition(record, 'far', wish)).toEqual(record);
});

test('a change keeps what it does not name, and tells 0 from unset', () => {
  const record = add({ ...S3, profile: 'p', validationFrequency: 0 });
  const change = (wish: LocationOptions) => planChange(record, record.locations[1]!, wish).locations[1];
  expect(change({ region: 'r' })).toEqual({ ...record.locations[1], region: 'r', validationFrequency: 0 });
  expect(change({ validationFrequency: 'default', profile: '' })).toEqual(add(S3).locations[1]);
  expect(() => change({ path: '/a' })).toThrow('--path does not apply');
  expect(() => change({})).toThrow('at least one option');
});

test.for<[LocationOptions, string]>([
  [{}, 'give --path'],
  [{ bucket: 'ovn' }, 'there is no default'],
  [{ ...S3, path: '/a' }, 'one or the other'],
  [{ path: 'SECRET' }, 'must begin with /'],
  [{ path: '/a/../SECRET' }, 'hold no ..'],
  [{ ...S3, endpoint: 'https://key:SECRET@s3.example.net' }, 'must not hold credentials'],
  [{ ...S3, endpoint: 'https://key:SECRET/1@s3.example.net' }, 'must not hold credentials'],
  [{ ...S3, endpoint: 'https://s3.example.net/?X-Amz-Signature=SECRET' }, 'must end with the host'],
  [{ ...S3, endpoint: 'https://s3.example.net/#SECRET' }, 'must end with the host'],
  [{ ...S3, endpoint: 's3://SECRET' }, 'must be a URL'],
  [{ ...S3, bucket: 's3://SECRET' }, 'bare name'],
  [{ ...S3, prefix: '../SECRET' }, '--prefix must be'],
  [{ ...S3, prefix: 'é'.repeat(257) }, 'at most 512 bytes'],
  [{ ...S3, region: 'SECRET/1' }, '--region must be'],
  [{ ...S3, credentialsFile: 'SECRET' }, 'must begin with /'],
  [{ ...S3, endpoint: 'http://[::1]:1', addressing: 'virtual' }, 'with a host name'],
  [{ ...S3, endpoint: 'http://s3.example.net', caFile: '/a' }, 'needs an https'],
  [{ path: '/var/lib/baton/snapshots/' }, 'location local is already in that place'],
])('%j is refused, and not repeated', ([wish, said]) => {
  expect(() => add(wish)).toThrow(said);
  expect(() => add(wish)).not.toThrow('SECRET');
});

test('names, and how many there are, have limits', () => {
  for (const name of ['', 'a.b', '-a', '<a>', 'a'.repeat(41)])
    expect(() => add(S3, name)).toThrow("location's name");
  expect(() => add({ path: '/a' }, 'local')).toThrow('already a location local');
  const fill = (count: number) =>
    Array.from({ length: count }, (_, index) => `d${index}`).reduce(
      (record, name) => planAddition(record, name, { path: `/${name}` }),
      UNCONFIGURED,
    );
  expect(fill(MOST_LOCATIONS - 1).locations).toHaveLength(MOST_LOCATIONS);
  expect(() => fill(MOST_LOCATIONS)).toThrow('at most 16');
});

test('neither the built-in location nor the default one can be removed', () => {
  const record = add({ ...S3, default: true });
  expect(() => planRemoval(record, record.locations[0]!)).toThrow('built in');
  expect(() => planRemoval(record, record.locations[1]!)).toThrow('choose another first');
  expect(planRemoval(add(S3), record.locations[1]!)).toEqual(UNCONFIGURED);
});
