import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { hostname } from 'node:os';
import { buffer } from 'node:stream/consumers';
import { codeOf, messageOf } from '../../../../agents/lib/system/errors';
import type { S3Location } from '../../../../schemas/location';
import { findGateway, isRemote, runTool } from '../../../nodes/tools';
import { checkCredentials, type Credentials, parseCredentials } from '../decide/credentials';

const LARGEST_FILE = 1024 * 1024;

const CAUSES: Record<string, string> = { ENOENT: 'it does not exist', EACCES: 'permission denied' };

async function readHere(file: string): Promise<Buffer> {
  // To open a pipe would wait for a writer.
  if (!(await stat(file)).isFile()) throw new Error('it is not a file');
  return buffer(createReadStream(file, { end: LARGEST_FILE }));
}

/** A location's files are on the nodes, so from outside the cluster they are read on the gateway. */
export async function readLocationFile(file: string, onGateway = isRemote()): Promise<string> {
  try {
    const bytes = onGateway
      ? Buffer.from(await runTool('head', ['-c', String(LARGEST_FILE + 2), '--', file], { timeout: 10_000 }))
      : await readHere(file);
    if (bytes.length > LARGEST_FILE) throw new Error('it is larger than 1 MiB');
    return new TextDecoder().decode(bytes);
  } catch (error) {
    const why = CAUSES[codeOf(error) ?? ''] ?? messageOf(error);
    throw new Error(`cannot read ${file} on ${(onGateway && findGateway()) || hostname()}: ${why}`, {
      cause: error,
    });
  }
}

/** Read at every use, so that keys can be changed. There is no other source: no home folder, no metadata service. */
export async function loadCredentials({ credentialsFile, profile }: S3Location): Promise<Credentials> {
  if (credentialsFile !== undefined) {
    return parseCredentials(await readLocationFile(credentialsFile), credentialsFile, profile);
  }
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN } = process.env;
  const { AWS_SHARED_CREDENTIALS_FILE: file, AWS_PROFILE } = process.env;
  if (AWS_ACCESS_KEY_ID || AWS_SECRET_ACCESS_KEY) {
    return checkCredentials('the environment', {
      accessKeyId: AWS_ACCESS_KEY_ID?.trim(),
      secretAccessKey: AWS_SECRET_ACCESS_KEY?.trim(),
      sessionToken: AWS_SESSION_TOKEN?.trim(),
    });
  }
  if (file)
    return parseCredentials(await readLocationFile(file, false), file, profile ?? (AWS_PROFILE || undefined));
  throw new Error(
    `no credentials on ${hostname()}: give the location a --credentials-file, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY`,
  );
}
