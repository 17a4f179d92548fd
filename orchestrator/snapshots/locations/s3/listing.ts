import { select, type XmlElement } from '../../../../agents/lib/system/xml';
import type { Call, S3Client } from './client';
import { textOf } from './errors';

const MOST_PAGES = 1000;

type Markers = Record<string, string | undefined>;

/** Keys are asked for URL-encoded, since XML cannot hold every character. A server says whether it obeyed. */
function readKey(page: XmlElement, text: string | undefined): string | undefined {
  if (text === undefined || textOf(page, 'EncodingType') !== 'url') return text;
  return new URLSearchParams(`key=${text.replaceAll('&', '%26')}`).get('key') ?? undefined;
}

interface Paged extends Pick<Call, 'action' | 'query'> {
  root: string;
  /** Where the page after this one begins. */
  next: (page: XmlElement) => Markers;
}

/** Only IsTruncated ends a listing: a page may be short, or empty, with more to come. */
async function* listPages(
  client: S3Client,
  { action, query, root, next }: Paged,
): AsyncGenerator<XmlElement> {
  const seen = new Set<string>();
  for (let markers: Markers = {}; seen.size < MOST_PAGES; seen.add(JSON.stringify(markers))) {
    const asked = { ...query, 'encoding-type': 'url', ...markers };
    const page = await client.ask({ action, method: 'GET', query: asked }, root);
    yield page;
    if (textOf(page, 'IsTruncated')?.trim().toLowerCase() !== 'true') return;
    markers = next(page);
    if (!Object.values(markers).some(Boolean) || seen.has(JSON.stringify(markers))) {
      throw new Error(`${action} failed: the server cut its list short, and gave no way to go on`);
    }
  }
  throw new Error(`${action} failed: the list has over ${MOST_PAGES} pages`);
}

/** `modified` is in milliseconds since 1970, and NaN if the server does not say. */
export async function* listObjects(
  client: S3Client,
  prefix: string,
): AsyncGenerator<{ key: string; modified: number }> {
  const pages = listPages(client, {
    action: 'ListObjectsV2',
    query: { 'list-type': '2', prefix },
    root: 'ListBucketResult',
    next: (page) => ({ 'continuation-token': textOf(page, 'NextContinuationToken') }),
  });
  for await (const page of pages) {
    for (const entry of select(page, 'Contents')) {
      const key = readKey(page, textOf(entry, 'Key'));
      if (key?.startsWith(prefix)) yield { key, modified: Date.parse(textOf(entry, 'LastModified') ?? '') };
    }
  }
}

/** The multipart uploads that were neither completed nor aborted. Their parts are in no listing, and cost money. */
export async function* listUploads(
  client: S3Client,
  prefix: string,
): AsyncGenerator<{ key: string; id: string }> {
  const pages = listPages(client, {
    action: 'ListMultipartUploads',
    query: { uploads: '', prefix },
    root: 'ListMultipartUploadsResult',
    next: (page) => ({
      'key-marker': readKey(page, textOf(page, 'NextKeyMarker')),
      'upload-id-marker': textOf(page, 'NextUploadIdMarker'),
    }),
  });
  for await (const page of pages) {
    for (const entry of select(page, 'Upload')) {
      const [key, id] = [readKey(page, textOf(entry, 'Key')), textOf(entry, 'UploadId')];
      if (key?.startsWith(prefix) && id) yield { key, id };
    }
  }
}
