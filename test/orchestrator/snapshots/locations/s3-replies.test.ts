import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { S3Client } from '../../../../orchestrator/snapshots/locations/s3/client';
import { listObjects, listUploads } from '../../../../orchestrator/snapshots/locations/s3/listing';
import { MOST_PARTS, putObject, upload } from '../../../../orchestrator/snapshots/locations/s3/upload';
import { KEYS } from '../../../seaweed';
import { hasProgram } from '../../cli/terminal/pty';

// Replies that S3's specification allows, and that a healthy SeaweedFS cannot be made to give.

type Reply = string | ((response: ServerResponse, request: IncomingMessage) => unknown);

const TOKEN = 'made/up+session=token';
afterEach(() => vi.unstubAllEnvs());

/** Gives each of `replies` once, and the last one from then on. */
async function serve(replies: Reply[], { silence = 10_000, tls = undefined as object | undefined } = {}) {
  const heard: { line: string; headers: IncomingMessage['headers']; body: string }[] = [];
  const answer = async (request: IncomingMessage, response: ServerResponse) => {
    const reply = replies[Math.min(heard.length, replies.length - 1)]!;
    const entry = { line: `${request.method} ${request.url}`, headers: request.headers, body: '' };
    heard.push(entry);
    entry.body = String(await buffer(request));
    if (typeof reply === 'string') response.setHeader('etag', `"${heard.length}"`).end(reply);
    else reply(response, request);
  };
  const listener = (request, response) => void answer(request, response);
  const server = (tls ? createSecureServer(tls, listener) : createServer(listener)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  vi.stubEnv('AWS_ACCESS_KEY_ID', KEYS.accessKeyId);
  vi.stubEnv('AWS_SECRET_ACCESS_KEY', KEYS.secretAccessKey);
  vi.stubEnv('AWS_SESSION_TOKEN', TOKEN);
  const endpoint = `http${tls ? 's' : ''}://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const place = { endpoint, bucket: 'ovn', prefix: '', region: 'us-east-1', addressing: 'path' } as const;
  const open = (changes = {}) =>
    S3Client.open({ name: 'far', kind: 's3', ...place, ...changes }, { attempts: 3, silence, pause: 1 });
  return { client: await open(), open, heard };
}

const error = (code: string, message = 'It failed.') =>
  `<?xml version="1.0" encoding="UTF-8"?>\n<Error><Code>${code}</Code><Message>${message}</Message></Error>`;
const failing =
  (status: number, body: string, headers = {}): Reply =>
  (response) =>
    response.writeHead(status, headers).end(body);
const cut: Reply = (response) => response.destroy();

const page = (keys: string[], rest = '') =>
  `<ListBucketResult>${rest}${keys.map((key) => `<Contents><Key>${key}</Key></Contents>`).join('')}</ListBucketResult>`;
const more = (token: string) =>
  `<IsTruncated>true</IsTruncated><NextContinuationToken>${token}</NextContinuationToken>`;

async function keysOf(listing: AsyncIterable<{ key: string }>) {
  const keys: string[] = [];
  for await (const { key } of listing) keys.push(key);
  return keys;
}

describe('a listing', () => {
  test('goes on past short and empty pages, and decodes keys only where the server encoded them', async () => {
    const { client, heard } = await serve([
      page(['p/a%2Bb+c'], `${more('1+/= &amp;')}<EncodingType>url</EncodingType>`),
      page([], more('2')),
      page(['p/d%20+'], '<IsTruncated>false</IsTruncated>'),
    ]);
    expect(await keysOf(listObjects(client, 'p/'))).toEqual(['p/a+b c', 'p/d%20+']);
    expect(heard[1]!.line).toBe(
      'GET /ovn?list-type=2&prefix=p%2F&encoding-type=url&continuation-token=1%2B%2F%3D%20%26',
    );
  });

  test.for([
    ['has no token', page(['p/a'], '<IsTruncated>true</IsTruncated>'), 'no way to go on'],
    ['repeats its token', page(['p/a'], more('same')), 'no way to go on'],
    ['is cut off', page(['p/a']).slice(0, -9), "not S3's ListBucketResult"],
    ['is a web page', '<html><body>Welcome</body></html>', "not S3's ListBucketResult"],
    ['is an error inside a 200', error('AccessDenied'), 'AccessDenied (HTTP 200)'],
    ['has no end', 'x'.repeat(5_000_000), 'larger than 4 MiB'],
  ])('that %s is an error, never a shorter list', async ([, reply, said]) => {
    await expect(keysOf(listObjects((await serve([reply!])).client, 'p/'))).rejects.toThrow(said);
  });

  test('of uploads goes on from both markers', async () => {
    const uploads = (key: string, rest = '') =>
      `<ListMultipartUploadsResult>${rest}<Upload><Key>${key}</Key><UploadId>u</UploadId></Upload></ListMultipartUploadsResult>`;
    const next =
      '<IsTruncated>true</IsTruncated><NextKeyMarker>p/a</NextKeyMarker><NextUploadIdMarker>u</NextUploadIdMarker>';
    const { client, heard } = await serve([uploads('p/a', next), uploads('p/b')]);
    expect(await keysOf(listUploads(client, 'p/'))).toEqual(['p/a', 'p/b']);
    expect(heard[1]!.line).toContain('key-marker=p%2Fa&upload-id-marker=u');
  });
});

describe('a multipart upload', () => {
  const BEGUN = '<InitiateMultipartUploadResult><UploadId>u+1</UploadId></InitiateMultipartUploadResult>';
  const DONE = '  \n <?xml version="1.0"?><CompleteMultipartUploadResult/>';
  const send = (client: S3Client) =>
    upload(client, 'k', [Buffer.from('abc'), Buffer.from('def')], Buffer.alloc(4));

  test('sends a part again, and completes again after a passing error inside a 200', async () => {
    const { client, heard } = await serve([
      BEGUN,
      failing(503, error('SlowDown')),
      '',
      '',
      `  ${error('InternalError')}`,
      DONE,
    ]);
    await send(client);
    expect(heard.slice(1, 4).map(({ line, body }) => `${line} ${body}`)).toEqual([
      'PUT /ovn/k?partNumber=1&uploadId=u%2B1 abcd',
      'PUT /ovn/k?partNumber=1&uploadId=u%2B1 abcd',
      'PUT /ovn/k?partNumber=2&uploadId=u%2B1 ef',
    ]);
    expect(heard[5]!.body.replace(/<[^>]*>|\n/g, '').replaceAll('&#34;', '"')).toBe('1"3"2"4"');
  });

  test.for([
    [error('InvalidPart'), 'InvalidPart (HTTP 200)'],
    ['    ', "not S3's CompleteMultipartUploadResult"],
  ])('fails, and is aborted, if its 200 holds %j', async ([reply, said]) => {
    const { client, heard } = await serve([BEGUN, '', '', reply!]);
    await expect(send(client)).rejects.toThrow(said);
    expect(heard.at(-1)!.line).toBe('DELETE /ovn/k?uploadId=u%2B1');
  });

  test('whose last reply was lost is done only if the whole object is there', async () => {
    const lost = (size: number) => [
      BEGUN,
      '',
      '',
      cut,
      failing(404, error('NoSuchUpload')),
      failing(200, '', { 'content-length': size }),
      '',
    ];
    await send((await serve(lost(6))).client);
    await expect(send((await serve(lost(5))).client)).rejects.toThrow('NoSuchUpload');
  });

  test('stops at the most parts that S3 takes', async () => {
    const sent: string[] = [];
    const { client } = await serve([BEGUN]);
    client.send = ({ action }) => Promise.resolve({ etag: String(sent.push(action)) });
    await expect(upload(client, 'k', [Buffer.alloc(MOST_PARTS + 1)], Buffer.alloc(1))).rejects.toThrow(
      '10000 parts',
    );
    expect(sent.slice(MOST_PARTS - 1)).toEqual(['UploadPart', 'AbortMultipartUpload']);
  });
});

describe('a download', () => {
  const bytes = randomBytes(1000);
  const half: Reply = (response) =>
    response
      .writeHead(200, { etag: '"a"', 'content-length': 1000 })
      .write(bytes.subarray(0, 400), () => response.socket!.end());
  const rest: Reply = (response, { headers }) => {
    const from = Number(/\d+/.exec(headers.range ?? '0'));
    response
      .writeHead(206, { etag: '"a"', 'content-range': `bytes ${from}-999/1000` })
      .end(bytes.subarray(from));
  };

  test('that is cut goes on where it was, in the same object', async () => {
    const { client, heard } = await serve([half, rest]);
    expect(await buffer(client.download('k'))).toEqual(bytes);
    expect(heard[1]!.headers).toMatchObject({ range: 'bytes=400-', 'if-match': '"a"' });
  });

  test('never ends early, or repeats bytes', async () => {
    await expect(buffer((await serve([half])).client.download('k'))).rejects.toThrow('cannot resume');
    const changed = await serve([half, failing(412, error('PreconditionFailed'))]);
    await expect(buffer(changed.client.download('k'))).rejects.toThrow('PreconditionFailed');
  });

  test('gives up on a server that stalls, and waits for a reader that does', async () => {
    const stalled = await serve(
      [(response) => response.writeHead(200, { 'content-length': 9 }).flushHeaders()],
      { silence: 100 },
    );
    await expect(buffer(stalled.client.download('k'))).rejects.toThrow('no answer within 0.1s');

    const { client, heard } = await serve(['x'.repeat(3_000_000)], { silence: 1000 });
    let size = 0;
    for await (const chunk of client.download('k')) {
      if (size === 0) await sleep(1300);
      size += chunk.length;
    }
    expect([size, heard.length]).toEqual([3_000_000, 1]);
  });
});

describe('an error', () => {
  const put = (client: S3Client) => putObject(client, 'k', Buffer.from('x'));

  test.for([
    [failing(500, error('InternalError')), 3, 'InternalError (HTTP 500): It failed'],
    [failing(400, error('RequestTimeout')), 3, 'RequestTimeout'],
    [failing(502, '<html>Bad Gateway'), 3, "not S3's (HTTP 502)"],
    [cut, 3, 'the connection was cut'],
    [failing(403, error('AccessDenied')), 1, 'AccessDenied'],
    [failing(400, error('EntityTooLarge')), 1, 'EntityTooLarge'],
    [
      failing(301, error('PermanentRedirect'), { 'x-amz-bucket-region': 'eu-west-1' }),
      1,
      'is in region eu-west-1',
    ],
    [failing(307, '', { location: '/elsewhere' }), 1, 'no redirect is followed'],
  ] as const)('is tried again only if it may pass (%#)', async ([reply, requests, said]) => {
    const { client, heard } = await serve([reply]);
    await expect(put(client)).rejects.toThrow(said);
    expect(heard).toHaveLength(requests);
  });

  test('holds no credential, even where the server repeats them', async () => {
    const secrets = [KEYS.accessKeyId, KEYS.secretAccessKey, TOKEN, encodeURIComponent(TOKEN)];
    const { client, heard } = await serve([failing(403, error('InvalidToken', secrets.join(' ')))]);
    const thrown = inspect([await put(client).catch((found: unknown) => found), client], { depth: 9 });
    expect(thrown).toContain('InvalidToken (HTTP 403): *** *** *** ***');
    for (const secret of secrets) expect(thrown).not.toContain(secret);
    expect(heard[0]!.headers['x-amz-security-token']).toBe(TOKEN);
    expect(JSON.stringify(heard)).not.toContain(KEYS.secretAccessKey);
  });
});

test.skipIf(!hasProgram('openssl'))(
  'a certificate is checked, against --ca-file if given (needs openssl)',
  async () => {
    const folder = mkdtempSync(join(tmpdir(), 'baton-s3-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const make =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=s3';
    execFileSync('openssl', [...make.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'], {
      cwd: folder,
      stdio: 'pipe',
    });
    const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(folder, name)));
    const { client, open } = await serve(['rows'], { tls: { key, cert } });
    await expect(buffer(client.download('k'))).rejects.toThrow('self-signed certificate; see --ca-file');
    expect(String(await buffer((await open({ caFile: join(folder, 'cert') })).download('k')))).toBe('rows');
  },
);
