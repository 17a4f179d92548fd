import { element, type Markup } from '../../../../agents/lib/system/xml';
import { noteStreamed } from '../../../../agents/lib/system/garbage';
import type { Bytes } from '../store';
import type { S3Client } from './client';
import { hasCode, textOf } from './errors';

/** S3's least for any part but the last, and its most for one object. Some servers want all parts of one size. */
export const PART_SIZE = 5 * 1024 * 1024;
export const MOST_PARTS = 10_000;

const CONTENT_TYPE = { 'content-type': 'application/octet-stream' };

/** Gives the object's version, where the bucket keeps them. */
export async function putObject(
  client: S3Client,
  key: string,
  body: Buffer,
  conditions: Record<string, string> = {},
): Promise<string | undefined> {
  const headers = { ...CONTENT_TYPE, ...conditions };
  const reply = await client.send({ action: 'PutObject', method: 'PUT', key, body, headers });
  return reply['x-amz-version-id']?.toString();
}

export async function deleteObject(client: S3Client, key: string, versionId?: string): Promise<void> {
  await client
    .send({ action: 'DeleteObject', method: 'DELETE', key, query: { versionId } })
    .catch((error: unknown) => {
      if (!hasCode(error, 'NoSuchKey')) throw error;
    });
}

export async function abortUpload(client: S3Client, key: string, uploadId: string): Promise<void> {
  await client.send({ action: 'AbortMultipartUpload', method: 'DELETE', key, query: { uploadId } });
}

/** Every part is the same buffer, filled again. `last` is known, so that one part needs no multipart upload. */
async function* cutParts(content: Bytes, part: Buffer): AsyncGenerator<{ body: Buffer; last: boolean }> {
  let filled = 0;
  for await (const chunk of content) {
    noteStreamed(chunk.length);
    for (let taken = 0; taken < chunk.length;) {
      if (filled === part.length) {
        yield { body: part, last: false };
        filled = 0;
      }
      const piece = chunk.subarray(taken, taken + part.length - filled);
      part.set(piece, filled);
      filled += piece.length;
      taken += piece.length;
    }
  }
  yield { body: part.subarray(0, filled), last: true };
}

async function createUpload(client: S3Client, key: string): Promise<string> {
  const action = 'CreateMultipartUpload';
  const reply = await client.ask(
    { action, method: 'POST', key, query: { uploads: '' }, headers: CONTENT_TYPE, body: Buffer.alloc(0) },
    'InitiateMultipartUploadResult',
  );
  const id = textOf(reply, 'UploadId');
  if (!id) throw new Error(`${action} failed: the reply has no UploadId`);
  return id;
}

async function completeUpload(
  client: S3Client,
  key: string,
  uploadId: string,
  parts: Markup[],
  size: number,
): Promise<void> {
  const xmlns = 'http://s3.amazonaws.com/doc/2006-03-01/';
  const body = Buffer.from(element('CompleteMultipartUpload', { xmlns }, ...parts).xml);
  const headers = { 'content-type': 'application/xml' };
  try {
    await client.ask(
      { action: 'CompleteMultipartUpload', method: 'POST', key, query: { uploadId }, headers, body },
      'CompleteMultipartUploadResult',
    );
  } catch (error) {
    // An attempt whose reply was lost may have completed it.
    if (!hasCode(error, 'NoSuchUpload')) throw error;
    const found = await client.send({ action: 'HeadObject', method: 'HEAD', key }).catch(() => undefined);
    if (found?.['content-length'] !== String(size)) throw error;
  }
}

/** Holds one part in memory, in `part`, however long `content` is. */
export async function upload(client: S3Client, key: string, content: Bytes, part: Buffer): Promise<void> {
  const parts: Markup[] = [];
  let uploadId: string | undefined;
  let size = 0;
  try {
    for await (const { body, last } of cutParts(content, part)) {
      if (last && !uploadId) {
        await putObject(client, key, body);
        return;
      }
      uploadId ??= await createUpload(client, key);
      if (parts.length === MOST_PARTS)
        throw new Error(`${key} is larger than S3's ${MOST_PARTS} parts of 5 MiB`);
      const query = { partNumber: String(parts.length + 1), uploadId };
      const { etag } = await client.send({ action: 'UploadPart', method: 'PUT', key, query, body });
      if (!etag) throw new Error('UploadPart failed: the reply has no ETag');
      parts.push(element('Part', {}, element('PartNumber', {}, query.partNumber), element('ETag', {}, etag)));
      size += body.length;
      if (last) await completeUpload(client, key, uploadId, parts, size);
    }
  } catch (error) {
    if (uploadId) await abortUpload(client, key, uploadId).catch(() => undefined);
    throw error;
  }
}
