import { createHash, getFips } from 'node:crypto';
import { type IncomingHttpHeaders, type IncomingMessage, request as requestPlain } from 'node:http';
import { request as requestSecure } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { AwsV4Signer } from 'aws4fetch';
import { readXml, type XmlElement } from '../../../../agents/lib/system/xml';
import type { S3Location } from '../../../../schemas/location';
import { type Credentials, hideCredentials } from '../decide/credentials';
import { locateBucket } from '../decide/status';
import { noteStreamed } from '../../../../agents/lib/system/garbage';
import { readPast } from '../store';
import { loadCredentials, readLocationFile } from './credentials';
import { explainFailure, explainReply, S3Error } from './errors';

/** A page of 1,000 keys of 1,024 bytes, each byte escaped, is less. */
const LARGEST_DOCUMENT = 4 * 1024 * 1024;

interface RetryPolicy {
  attempts: number;
  /** How long the server may be silent, in milliseconds. */
  silence: number;
  /** Before the second attempt, at most. It doubles from there. */
  pause: number;
  /** Ends all that the client does. */
  signal?: AbortSignal;
}

export const DEFAULT_RETRIES: RetryPolicy = { attempts: 4, silence: 30_000, pause: 500 };

export interface Call {
  /** The API's name for it, such as PutObject. */
  action: string;
  method: 'GET' | 'HEAD' | 'PUT' | 'POST' | 'DELETE';
  /** Absent for the bucket itself. */
  key?: string;
  query?: Record<string, string | undefined>;
  headers?: Record<string, string>;
  body?: Buffer;
}

/** As signatures spell it: a space is %20, and only letters, digits and - . _ ~ stay. */
const escape = (text: string): string =>
  encodeURIComponent(text).replace(
    /[!'()*]/g,
    (found) => `%${found.charCodeAt(0).toString(16).toUpperCase()}`,
  );

async function receiveDocument(response: IncomingMessage): Promise<XmlElement | undefined> {
  const body = await readPast(response, LARGEST_DOCUMENT);
  if (body.length > LARGEST_DOCUMENT)
    throw new S3Error('the reply is larger than 4 MiB', { transient: false });
  try {
    // S3 keeps a slow reply alive with white space, which XML does not allow before its declaration.
    return readXml(body.toString().trim(), 'the reply');
  } catch {
    return undefined;
  }
}

/** Signed requests to one bucket. Node's own HTTP client, since fetch copies each body and follows redirects. */
export class S3Client {
  private constructor(
    private readonly location: S3Location,
    /** A function, so that a client that is printed shows none. */
    private readonly secrets: () => Credentials,
    private readonly ca: string | undefined,
    private readonly retries: RetryPolicy,
  ) {}

  static async open(location: S3Location, retries = DEFAULT_RETRIES): Promise<S3Client> {
    const credentials = await loadCredentials(location);
    const ca = location.caFile === undefined ? undefined : await readLocationFile(location.caFile);
    if (ca?.includes('-----BEGIN ') === false)
      throw new Error(`${location.caFile ?? ''} has no certificate in PEM`);
    return new S3Client(location, () => credentials, ca, retries);
  }

  /** For a call whose answer is in its headers. */
  send(call: Call): Promise<IncomingHttpHeaders> {
    return this.repeat(call, async () => (await this.exchange(call)).headers);
  }

  /** For a call that is answered with the XML element `root`. */
  ask(call: Call, root: string): Promise<XmlElement> {
    return this.repeat(call, async () => {
      const { document } = await this.exchange(call);
      if (document?.name === root) return document;
      // A 200 may hold XML that is cut off.
      throw new S3Error(`the reply is not S3's ${root}`, { transient: document === undefined });
    });
  }

  /** An object's bytes. After a break it goes on where it was, provided that the object is the same. */
  async *download(key: string): AsyncGenerator<Buffer> {
    const call: Call = { action: 'GetObject', method: 'GET', key };
    let [given, tag]: [number, string | undefined] = [0, undefined];
    for (let attempt = 1; ; attempt++) {
      try {
        const headers: Call['headers'] =
          given > 0 && tag ? { range: `bytes=${given}-`, 'if-match': tag } : {};
        const response = await this.request({ ...call, headers });
        const resumed = response.headers['content-range']?.startsWith(`bytes ${given}-`);
        if (given > 0 && !(resumed && response.headers.etag === tag)) {
          response.destroy();
          throw new S3Error('the connection was cut, and the server cannot resume', { transient: false });
        }
        tag = response.headers.etag;
        for await (const chunk of response as AsyncIterable<Buffer>) {
          given += chunk.length;
          noteStreamed(chunk.length);
          // A slow reader is not a silent server.
          response.socket.setTimeout(0);
          yield chunk;
          if (!response.complete) response.socket.setTimeout(this.retries.silence);
        }
        return;
      } catch (error) {
        await this.pauseOrThrow(call, error, attempt);
      }
    }
  }

  private async repeat<T>(call: Call, attemptCall: () => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await attemptCall();
      } catch (error) {
        await this.pauseOrThrow(call, error, attempt);
      }
    }
  }

  /** Every failure leaves through here, with no cause attached, and so with no credential. */
  private async pauseOrThrow({ action }: Call, error: unknown, attempt: number): Promise<void> {
    const { attempts, pause, signal } = this.retries;
    const { message, detail } = signal?.aborted
      ? new S3Error('no answer in time', { transient: false })
      : explainFailure(error);
    if (detail.transient && attempt < attempts)
      return sleep(pause * 2 ** (attempt - 1) * (0.5 + Math.random() / 2));
    const said = hideCredentials(message, this.secrets()).replace(/\s+/g, ' ').slice(0, 300);
    throw new S3Error(`${action} failed at ${this.location.endpoint}: ${said}`, detail);
  }

  /** An error can come inside a 200, once the server has sent its headers. */
  private async exchange(call: Call): Promise<{ headers: IncomingHttpHeaders; document?: XmlElement }> {
    const response = await this.request(call);
    const document = await receiveDocument(response);
    if (document?.name === 'Error') throw explainReply(response, document, this.location.region);
    return { headers: response.headers, document };
  }

  /** Gives a successful response, with its body unread. */
  private async request(call: Call): Promise<IncomingMessage> {
    const { url, headers } = await this.sign(call);
    const { silence, signal } = this.retries;
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const options = { method: call.method, headers, timeout: silence, signal, ca: this.ca };
      let answer: IncomingMessage | undefined;
      const request = (url.protocol === 'https:' ? requestSecure : requestPlain)(url, options, (incoming) => {
        answer = incoming;
        resolve(incoming);
      });
      request.on('error', reject);
      request.on('timeout', () =>
        (answer ?? request).destroy(new S3Error(`no answer within ${silence / 1000}s`, { transient: true })),
      );
      request.end(call.body);
    });
    const { statusCode = 0 } = response;
    if (statusCode >= 200 && statusCode < 300) return response;
    throw explainReply(response, await receiveDocument(response), this.location.region);
  }

  /** The body's hash is signed, so the server refuses one that was damaged on the way. */
  private async sign(call: Call): Promise<{ url: URL; headers: Record<string, string> }> {
    const { method, key, query = {}, headers, body } = call;
    const path = key === undefined ? '' : `/${key.split('/').map(escape).join('/')}`;
    const search = Object.entries(query).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}=${escape(value)}`,
    );
    const hash = (name: string, encoding: 'hex' | 'base64'): string =>
      createHash(name)
        .update(body ?? '')
        .digest(encoding);
    const signed = await new AwsV4Signer({
      ...this.secrets(),
      service: 's3',
      region: this.location.region,
      method,
      url: `${locateBucket(this.location)}${path}${search.length > 0 ? '?' : ''}${search.join('&')}`,
      headers: {
        ...headers,
        'x-amz-content-sha256': hash('sha256', 'hex'),
        // A bucket with Object Lock demands it.
        ...(body && method === 'PUT' && !getFips() ? { 'content-md5': hash('md5', 'base64') } : {}),
        ...(body ? { 'content-length': String(body.length) } : {}),
      },
    }).sign();
    return { url: signed.url, headers: Object.fromEntries(signed.headers) };
  }
}
