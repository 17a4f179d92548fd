// fleet-clients.mjs HOST PORT COUNT PROBE-MILLISECONDS SCHEMA-FILE: runs in the hub until its input ends.
// Each client monitors a whole database, and probes and reconnects as OVS's library does. It parses nothing, so that
// the server is what is measured. Whenever all have their copy, one line gives the number of copies taken so far.
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { setTimeout } from 'node:timers';

const [host, port, count, probe, schemaFile] = process.argv.slice(2);
const BACKOFF = { least: 1000, most: 8000 };
const ECHO = '"method":"echo"';
const COPIED = '"result":["copied"]';

const { name, tables } = JSON.parse(readFileSync(schemaFile, 'utf8'));
const everything = Object.fromEntries(Object.keys(tables).map((table) => [table, [{}]]));
const request = (method, params) => JSON.stringify({ id: method, method, params });
const current = new Set();
let [copies, started] = [0, 0];

function run(client, backoff) {
  const socket = connect({ host, port: Number(port), timeout: backoff });
  let [tail, isProbing, next] = ['', false, Math.min(2 * backoff, BACKOFF.most)];
  socket.on('connect', () => {
    socket.setTimeout(Number(probe));
    // Requests are answered in order, so the echo comes after the copy.
    socket.write(request('monitor_cond', [name, 'fleet', everything]) + request('echo', ['copied']));
  });
  socket.on('data', (chunk) => {
    const seam = tail + chunk.toString('latin1', 0, COPIED.length);
    const has = (text) =>
      chunk.includes(text) || seam.includes(text, Math.max(0, tail.length - text.length + 1));
    if (has(ECHO)) socket.write(JSON.stringify({ id: 'echo', result: [], error: null }));
    if (has(COPIED)) {
      [copies, next] = [copies + 1, BACKOFF.least];
      if (current.add(client).size === Number(count)) console.log(copies);
      // A real fleet has come one by one.
      if (client === started - 1 && started < Number(count)) run(started++, BACKOFF.least);
    }
    tail = (tail + chunk.toString('latin1', Math.max(0, chunk.length - COPIED.length))).slice(-COPIED.length);
    isProbing = false;
  });
  socket.on('timeout', () => {
    if (socket.connecting || isProbing) socket.destroy();
    else socket.setTimeout(Number(probe)).write(request('echo', []));
    isProbing = true;
  });
  socket.on('error', () => socket.destroy());
  socket.on('close', () => {
    current.delete(client);
    setTimeout(() => run(client, next), next);
  });
}

run(started++, BACKOFF.least);
process.stdin.on('end', () => process.exit()).resume();
