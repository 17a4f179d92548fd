import { randomUUID, X509Certificate } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Deadline, TimeoutError } from '../../../../agents/lib/system/deadline';
import type { KeyFiles } from '../../../../agents/lib/protocol/spec';
import { formatDatabaseFile } from '../../../../agents/lib/ovsdb/database-file';
import { holdKeys, keysAt } from '../../../../agents/lib/ovsdb/held-keys';
import { ConnectionError, withSession } from '../../../../agents/lib/ovsdb/json-rpc';
import { readKeys } from '../../../../agents/lib/ovsdb/key-files';
import { keyOptions } from '../../../../agents/lib/ovsdb/targets';
import { connectSecurely } from '../../../../agents/lib/ovsdb/tls';
import { makeAuthority } from '../../../pki';

const SERVER = '/usr/sbin/ovsdb-server';
const root = mkdtempSync(join(tmpdir(), 'baton-tls-'));
afterAll(() => rmSync(root, { recursive: true }));

const authority = makeAuthority(root);
const good = authority.issue('member');
const foreign = makeAuthority(root, 'other').issue('stranger');
const expired = authority.issue('old', { days: -1 });
const parameters = { privateKey: 'the_key', certificate: 'the_cert', caCertificate: 'the_ca' };
const text = (file: string) => readFileSync(file, 'utf8');

function write(name: string, content: string | Buffer) {
  writeFileSync(join(root, name), content);
  return join(root, name);
}

describe('key files', () => {
  test.for<[Partial<KeyFiles>, string]>([
    [{ privateKey: join(root, 'absent') }, `the_key does not exist: ${root}/absent`],
    [{ certificate: root }, 'the_cert is not a file'],
    [{ caCertificate: '/dev/zero' }, 'the_ca is not a file'],
    [{ caCertificate: write('large', Buffer.alloc(2 ** 20 + 1)) }, 'the_ca is larger than 1 MiB'],
    [{ privateKey: good.certificate }, 'the_key holds no PEM private key'],
    [{ certificate: write('empty', '') }, 'the_cert holds no whole PEM certificate'],
    [{ caCertificate: write('cut', text(good.caCertificate).slice(0, 200)) }, 'the_ca holds no whole'],
    [{ privateKey: foreign.privateKey }, 'the_cert is for another private key'],
    [{ caCertificate: foreign.caCertificate }, 'the_ca lacks the CA that signed'],
    [expired, 'the_cert expired on 2'],
  ])('a fault names its parameter: %#', ([change, message]) => {
    expect(() => readKeys({ ...good, ...change, parameters })).toThrow(message);
  });

  test('a key with a passphrase is refused, and nothing asks for it', async () => {
    const locked = await execa`openssl pkey -in ${good.privateKey} -aes128 -passout pass:secret`;
    expect(() => readKeys({ ...good, privateKey: write('locked', locked.stdout) })).toThrow('passphrase');
  });

  test('a bundle of CAs, comments, CRLF and one file for key and certificate are read', () => {
    const bundle = `Subject: other\n${text(foreign.caCertificate)}\n# ours\n${text(good.caCertificate)}`;
    const both = write('both', text(good.privateKey) + text(good.certificate));
    const caCertificate = write('bundle', bundle.replaceAll('\n', '\r\n'));
    const { expires } = readKeys({ privateKey: both, certificate: both, caCertificate });
    expect(expires).toBe(Date.parse(new X509Certificate(text(good.caCertificate)).validTo));
  });
});

async function serve(keys: KeyFiles) {
  const cwd = mkdtempSync(join(root, 'server-'));
  const schema = { name: 'DB', tables: { T: { columns: { c: { type: 'string' } } } } };
  writeFileSync(join(cwd, 'db'), formatDatabaseFile(schema));
  const options = [`--log-file=${cwd}/log`, `--unixctl=${cwd}/ctl`, '--remote=pssl:0:127.0.0.1'];
  const server = execa(SERVER, [...options, ...keyOptions(keys), './db'], { cwd, reject: false });
  onTestFinished(async () => {
    server.kill('SIGKILL');
    await server;
  });
  const port = await vi.waitFor(() => Number(/listening on port (\d+)/.exec(text(`${cwd}/log`))![1]), 30_000);
  const ask = (tls?: KeyFiles, patience = 20_000) =>
    withSession({ host: '127.0.0.1', port, tls }, Deadline.after(20_000), (session) =>
      session.call('list_dbs', [], Deadline.after(patience)),
    );
  const readSubject = async () => {
    const socket = await connectSecurely('127.0.0.1', port, good);
    await new Promise((resolve, reject) => socket.once('secureConnect', resolve).once('error', reject));
    const { CN } = socket.getPeerCertificate().subject;
    socket.destroy();
    return CN;
  };
  return { server, port, ask, readSubject, readLog: () => text(`${cwd}/log`) };
}

describe.skipIf(!existsSync(SERVER))('with a real ovsdb-server', () => {
  test('only a client with a valid certificate is answered', async () => {
    const { ask } = await serve(good);
    expect(await ask(good)).toContain('DB');
    for (const keys of [undefined, { ...foreign, caCertificate: good.caCertificate }, expired])
      await expect(ask(keys)).rejects.toThrow(ConnectionError);
    await expect(ask({ ...good, certificate: '/absent.pem' })).rejects.toThrow('does not exist: /absent.pem');
  });

  test("a session that ends well leaves no warning in the server's log", async () => {
    const { ask, readLog } = await serve(good);
    for (let round = 0; round < 5; round++) await ask(good);
    expect(readLog()).not.toContain('WARN');
  });

  test('a server whose certificate is from another CA is not believed', async () => {
    const { ask } = await serve({ ...foreign, caCertificate: good.caCertificate });
    await expect(ask(good)).rejects.toThrow(/UNABLE_TO_VERIFY/);
  });

  describe("keys are accepted just when one of OVS's programs accepts another with them", () => {
    const middle = authority.delegate('middle');
    const lower = middle.delegate('lower');
    const noCa = authority.delegate('no-ca', '-addext', 'basicConstraints=critical,CA:FALSE');
    const leaf = middle.issue('leaf');
    const joined = (name: string, ...files: string[]) => write(name, files.map(text).join(''));
    const trusting = (keys: KeyFiles, ...cas: { caCertificate: string }[]) => ({
      ...keys,
      caCertificate: joined(`cas-${randomUUID()}`, ...cas.map((each) => each.caCertificate)),
    });
    const full = { ...leaf, certificate: joined('full', leaf.certificate, middle.caCertificate) };
    const selfSigned = {
      privateKey: join(root, 'ca.key'),
      certificate: good.caCertificate,
      caCertificate: good.caCertificate,
    };
    const usedFor = (usages: string) => authority.issue('used', { extension: `extendedKeyUsage=${usages}` });

    test.for<[string, KeyFiles, string?]>([
      ['the whole chain in the CA file', trusting(leaf, middle, authority)],
      ['the intermediate in both files', trusting(full, authority, middle)],
      ['two intermediates', trusting(lower.issue('deep'), authority, lower, middle)],
      ['a certificate that is its own CA', selfSigned],
      ['both purposes', usedFor('serverAuth,clientAuth')],
      [
        'the intermediate in the certificate file',
        trusting(full, authority),
        'the_ca must hold the intermediate CA',
      ],
      ['no intermediate', trusting(leaf, authority), 'the_ca lacks the CA that signed'],
      ['no root', leaf, 'the_ca lacks a CA between'],
      ['a gap', trusting(lower.issue('deep'), authority, lower), 'the_ca lacks a CA between'],
      ['a signer that is no CA', trusting(noCa.issue('stray'), authority, noCa), 'that is no CA'],
      ["a server's certificate", usedFor('serverAuth'), 'the_cert lacks the extended key usage clientAuth'],
      ["a client's certificate", usedFor('clientAuth'), 'the_cert lacks the extended key usage serverAuth'],
    ])('%s', async ([, keys, refusal]) => {
      const { port } = await serve(keys);
      const words = ['--timeout=20', ...keyOptions(keys), 'list-dbs', `ssl:127.0.0.1:${port}`];
      const { stdout, stderr } = await execa('ovsdb-client', words, { reject: false });
      expect(stdout.includes('DB'), stderr).toBe(refusal === undefined);
      const read = () => readKeys({ ...keys, parameters });
      if (refusal) expect(read).toThrow(refusal);
      else expect(read().expires).toBeGreaterThan(Date.now());
    });

    test('a chain runs out with the first of its CAs', () => {
      const brief = authority.delegate('brief', '-days', '2');
      const below = brief.delegate('below');
      const keys = { ...trusting(below.issue('under'), authority, brief, below), parameters };
      const end = Date.parse(new X509Certificate(text(brief.caCertificate)).validTo);
      expect(readKeys(keys).expires).toBe(end);
      expect(() => readKeys(keys, end + 1000)).toThrow('the_ca expired on');
    });
  });

  test('a server that is too busy for the handshake is slow, not unreachable', async () => {
    const { server, ask } = await serve(good);
    server.kill('SIGSTOP');
    await expect(ask(good, 300)).rejects.toThrow(TimeoutError);
  });

  test('a running server gets each whole renewal, and no half of one', async () => {
    const files = {
      ...good,
      privateKey: write('key', text(good.privateKey)),
      certificate: write('cert', text(good.certificate)),
    };
    const link = join(root, 'held', 'db');
    expect([holdKeys(link, files), holdKeys(link, files)]).toEqual([true, false]);
    expect(statSync(keysAt(link).privateKey).mode & 0o777).toBe(0o600);
    const { readSubject } = await serve(keysAt(link));
    expect(await readSubject()).toBe('member');

    copyFileSync(authority.issue('same-key', { privateKey: good.privateKey }).certificate, files.certificate);
    expect(holdKeys(link, files)).toBe(true);
    expect(await readSubject()).toBe('same-key');

    const next = authority.issue('new-key');
    copyFileSync(next.privateKey, files.privateKey);
    expect(() => holdKeys(link, files)).toThrow('another private key');
    expect(await readSubject()).toBe('same-key');
    copyFileSync(next.certificate, files.certificate);
    expect(holdKeys(link, files)).toBe(true);
    expect(await readSubject()).toBe('new-key');
    expect(readdirSync(join(root, 'held'))).toHaveLength(2);
  });
});
