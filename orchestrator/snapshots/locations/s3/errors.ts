import type { IncomingMessage } from 'node:http';
import { codeOf, messageOf } from '../../../../agents/lib/system/errors';
import { select, type XmlElement } from '../../../../agents/lib/system/xml';

export class S3Error extends Error {
  constructor(
    message: string,
    /** `code` is S3's own, such as NoSuchKey. `transient` if the same request may succeed in a moment. */
    readonly detail: { code?: string; status?: number; transient: boolean },
  ) {
    super(message);
  }
}

export const hasCode = (error: unknown, ...codes: string[]): boolean =>
  error instanceof S3Error && codes.includes(error.detail.code ?? '');

const TRANSIENT_STATUSES = [408, 429, 500, 502, 503, 504];
const TRANSIENT_CODES = [
  ...['InternalError', 'ServiceUnavailable', 'SlowDown', 'RequestTimeout'],
  ...['OperationAborted', 'ConditionalRequestConflict', 'BadDigest'],
];
const TRANSIENT_ERRORS = /^(ECONN(RESET|REFUSED|ABORTED)|EPIPE|ETIMEDOUT|EAI_AGAIN|E(HOST|NET)UNREACH)$/;

const ADVICE: Record<string, string> = {
  NoSuchBucket: 'Baton creates no bucket',
  RequestTimeTooSkewed: "check this machine's clock",
  SignatureDoesNotMatch: 'check the secret key',
};

export const textOf = (parent: XmlElement, name: string): string | undefined => select(parent, name)[0]?.text;

/** Only the code and the message are kept: the other fields of an error repeat the request, keys included. */
export function explainReply(
  { statusCode: status = 0, headers }: IncomingMessage,
  document: XmlElement | undefined,
  region: string,
): S3Error {
  const error = document?.name === 'Error' ? document : undefined;
  const code = error && textOf(error, 'Code');
  const message = error && textOf(error, 'Message')?.replace(/\.$/, '');
  const actual = headers['x-amz-bucket-region'] ?? (error && textOf(error, 'Region'));
  const advice = [
    ADVICE[code ?? ''],
    typeof actual === 'string' && actual !== region ? `the bucket is in region ${actual}` : undefined,
    status >= 300 && status < 400 ? 'no redirect is followed, so check --endpoint' : undefined,
  ];
  const said = [`${code ?? "an error that is not S3's"} (HTTP ${status})`, message]
    .filter(Boolean)
    .join(': ');
  return new S3Error([said, ...advice].filter(Boolean).join('; '), {
    code,
    status,
    transient: TRANSIENT_STATUSES.includes(status) || TRANSIENT_CODES.includes(code ?? ''),
  });
}

/** For whatever a request may throw. */
export function explainFailure(error: unknown): S3Error {
  if (error instanceof S3Error) return error;
  const code = codeOf(error) ?? '';
  const said = code === 'EPROTO' ? 'it does not speak TLS' : messageOf(error).trim() || code;
  const advice = /CERT|UNABLE_TO_VERIFY/.test(code) ? '; see --ca-file' : '';
  return new S3Error(code === 'ECONNRESET' ? 'the connection was cut' : said + advice, {
    transient: TRANSIENT_ERRORS.test(code),
  });
}
