import { isIP } from 'node:net';
import * as z from 'zod/mini';
import {
  BUILT_IN,
  DEFAULT_COPIES,
  DirectoryFields,
  type DirectoryLocation,
  isLocationName,
  type Location,
  type Locations,
  S3Fields,
  type S3Location,
} from '../../../../schemas/location';
import { formatPlace } from './status';

// No message quotes a value that failed its check: it may be a secret, typed in the wrong place.

export const MOST_LOCATIONS = 16;
const LONGEST_PATH = 1024;
/** Leaves room, in a key's 1,024 bytes, for the resource, the snapshot and the file. */
const LONGEST_PREFIX = 512;

/** As typed. An empty text unsets what is optional. */
export interface LocationOptions extends Partial<z.infer<typeof DirectoryFields> & z.infer<typeof S3Fields>> {
  validationFrequency?: number | 'default';
  default?: boolean;
}

/** With a `code` it is a refusal, and without one a mistake in what was typed. */
export class EditError extends Error {
  constructor(
    message: string,
    readonly code?: string,
  ) {
    super(message);
  }
}

const OF_DIRECTORY = z.keyof(DirectoryFields).options;
const OF_S3 = z.keyof(S3Fields).options;

const formatOption = (field: string): string =>
  `--${field.replace(/[A-Z]/g, (found) => `-${found.toLowerCase()}`)}`;

function ensure(holds: boolean, otherwise: string, code?: string): asserts holds {
  if (!holds) throw new EditError(otherwise, code);
}

function readPath(field: keyof LocationOptions, text: string): string {
  const steps = text.split('/').filter((step) => step !== '' && step !== '.');
  ensure(
    text.startsWith('/') && !steps.includes('..') && !/\p{Cc}/u.test(text) && text.length <= LONGEST_PATH,
    `${formatOption(field)} is a path on every node, so it must begin with /, hold no .. and no control character, and have at most ${LONGEST_PATH} characters`,
  );
  return `/${steps.join('/')}`;
}

function readEndpoint(text: string): string {
  ensure(!text.includes('@'), '--endpoint must not hold credentials: see --credentials-file');
  const url =
    /^https?:\/\//i.test(text) && text.length <= 300 && URL.canParse(text) ? new URL(text) : undefined;
  ensure(
    url !== undefined,
    '--endpoint must be a URL, such as https://s3.example.net or http://192.0.2.20:8333',
  );
  ensure(
    url.href === `${url.origin}/`,
    '--endpoint must end with the host or its port: the bucket goes in --bucket, and a folder in --prefix',
  );
  return url.origin;
}

function readPrefix(text: string): string {
  const steps = text.split('/').filter((step) => step !== '');
  ensure(
    steps.every((step) => /^[\p{L}\p{N}_.=-]+$/u.test(step) && !/^\.\.?$/.test(step)),
    '--prefix must be folders of letters, digits and _ . = -, such as ovn/site-1',
  );
  const prefix = steps.join('/');
  ensure(
    new TextEncoder().encode(prefix).length <= LONGEST_PREFIX,
    `--prefix has at most ${LONGEST_PREFIX} bytes`,
  );
  return prefix;
}

function buildDirectory(name: string, { path, copies = DEFAULT_COPIES }: LocationOptions): DirectoryLocation {
  ensure(path !== undefined, 'give --path for a directory, or --endpoint and --bucket for S3');
  return { name, kind: 'directory', path: readPath('path', path), copies };
}

function buildBucket(name: string, options: LocationOptions): S3Location {
  const { bucket, prefix = '', addressing = 'path', credentialsFile, profile, caFile } = options;
  ensure(
    options.endpoint !== undefined && bucket !== undefined,
    'S3 needs --endpoint and --bucket; there is no default for either',
  );
  const endpoint = readEndpoint(options.endpoint.trim());
  // Wider than today's rule, which old buckets and other servers do not keep.
  ensure(
    /^[A-Za-z0-9][\w.-]{1,253}[A-Za-z0-9]$/.test(bucket),
    '--bucket must be a bare name of 3 or more letters, digits, dots and hyphens',
  );
  const { hostname, protocol } = new URL(endpoint);
  ensure(
    addressing === 'path' || (/^[a-z0-9.-]{3,63}$/.test(bucket) && !isIP(hostname.replace(/^\[|\]$/g, ''))),
    '--addressing virtual needs an endpoint with a host name, and a bucket that can be part of one',
  );
  const region = options.region || 'us-east-1';
  ensure(/^[\w-]{1,64}$/.test(region), '--region must be a name such as eu-west-1');
  ensure(
    !profile || /^[\w.@+-]{1,64}$/.test(profile),
    '--profile must be the name of a section of the credentials file',
  );
  ensure(!caFile || protocol === 'https:', '--ca-file needs an https endpoint');
  return {
    ...{ name, kind: 's3', endpoint, bucket, prefix: readPrefix(prefix), region, addressing },
    ...(credentialsFile ? { credentialsFile: readPath('credentialsFile', credentialsFile) } : {}),
    ...(profile ? { profile } : {}),
    ...(caFile ? { caFile: readPath('caFile', caFile) } : {}),
  };
}

function build(name: string, options: LocationOptions, old?: Location): Location {
  const [ofDirectory, ofS3] = [OF_DIRECTORY, OF_S3].map((fields) =>
    fields.find((field) => options[field] !== undefined),
  );
  if (ofDirectory && ofS3) {
    throw new EditError(
      `${formatOption(ofDirectory)} is for a directory and ${formatOption(ofS3)} for S3: a location is one or the other`,
    );
  }
  const foreign = old?.kind === 's3' ? ofDirectory : old && ofS3;
  if (foreign)
    throw new EditError(
      `${formatOption(foreign)} does not apply to ${name}, whose kind is ${old?.kind ?? ''}: add another location`,
    );
  const whole = { ...old, ...options };
  const location = old?.kind === 's3' || ofS3 ? buildBucket(name, whole) : buildDirectory(name, whole);
  const { validationFrequency } = whole;
  return typeof validationFrequency === 'number' ? { ...location, validationFrequency } : location;
}

/** Under two names, every snapshot would be listed twice, and one name's retention would prune the other's. */
function place(record: Locations, location: Location, options: LocationOptions): Locations {
  const { name } = location;
  const twin = record.locations.find(
    (each) => each.name !== name && formatPlace(each) === formatPlace(location),
  );
  if (twin) throw new EditError(`location ${twin.name} is already in that place`, 'place-taken');
  const locations = record.locations.some((each) => each.name === name)
    ? record.locations.map((each) => (each.name === name ? location : each))
    : [...record.locations, location];
  ensure(
    locations.length <= MOST_LOCATIONS,
    `a resource has at most ${MOST_LOCATIONS} locations`,
    'too-many-locations',
  );
  return { ...record, default: options.default ? name : record.default, locations };
}

/** To add the very same again changes nothing, so that a playbook can be run twice. */
export function planAddition(record: Locations, name: string, options: LocationOptions): Locations {
  ensure(
    isLocationName(name),
    "a location's name is up to 40 letters, digits, - and _, and begins with a letter or a digit",
  );
  const location = build(name, options);
  const old = record.locations.find((each) => each.name === name);
  const canon = (each: Location): string => JSON.stringify(each, Object.keys(each).sort());
  const taken = `there is already a location ${name}, which baton snapshot location set changes`;
  ensure(!old || canon(old) === canon(location), taken, 'location-exists');
  return place(record, location, options);
}

export function planChange(record: Locations, old: Location, options: LocationOptions): Locations {
  const fields = [...OF_DIRECTORY, ...OF_S3, 'validationFrequency', 'default'] as const;
  ensure(
    fields.some((field) => options[field] !== undefined),
    'give at least one option to change',
  );
  return place(record, build(old.name, options, old), options);
}

export function planRemoval(record: Locations, { name }: Location): Locations {
  ensure(
    name !== BUILT_IN,
    `location ${name} is built in: it can be changed, but not removed`,
    'built-in-location',
  );
  const advice = `choose another first, as with baton snapshot location set ${BUILT_IN} --default`;
  ensure(name !== record.default, `${name} is the default location: ${advice}`, 'default-location');
  return { ...record, locations: record.locations.filter((each) => each.name !== name) };
}
