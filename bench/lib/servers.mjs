// Starts the apps under test, and a proxy through which their pages report ground truth.
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { ROOT, removePath, removeAtExit, startProcess } from './tools.mjs';

/** @param {net.Server} server */
export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return /** @type {net.AddressInfo} */ (server.address()).port;
}

export async function findFreePort() {
  const server = net.createServer();
  const port = await listen(server);
  await once(server.close(), 'close');
  return port;
}

/**
 * Starts a server, and waits until it responds on `port`.
 * @param {string} program
 * @param {string[]} args
 * @param {number} port
 */
export async function startServer(program, args, port) {
  const url = `http://127.0.0.1:${port}`;
  const server = startProcess(program, args);
  while (
    !(await fetch(url).then(
      (response) => response.arrayBuffer(),
      () => null,
    ))
  ) {
    if (!server.isRunning()) throw new Error(`${program} ended:\n${server.output()}`);
    await sleep(40);
  }
  return { ...server, url };
}

/**
 * Starts `bench/apps/NAME` on fresh data. The result's `state` is its data directory.
 * @param {string} name
 * @param {number} port
 */
export async function launchApp(name, port) {
  const server = await startServer(path.join(ROOT, 'bench/apps', name), [String(port)], port);
  const stateDirectory = /^STATE=(.+)$/m.exec(server.output())?.[1] ?? '';
  if (stateDirectory) removeAtExit(stateDirectory);
  async function stop() {
    await server.stop();
    if (stateDirectory) removePath(stateDirectory);
  }
  return { url: server.url, state: stateDirectory, stop };
}

/**
 * Runs in the page. The request is synchronous, so that it completes before the browser closes, and
 * a GET, so that qa does not classify it as a write.
 * @param {unknown} value
 */
function sendReport(value) {
  const request = new XMLHttpRequest();
  request.open('GET', `/bench-report?${encodeURIComponent(JSON.stringify(value))}`, false);
  request.send();
}

/**
 * Returns a `<script>` that calls `probe` with a function that reports to the proxy.
 * @param {(report: (value: unknown) => void) => void} probe
 */
export function buildProbeScript(probe) {
  return `<script>(${probe})(${sendReport})</script>`;
}

/**
 * Serves the static app `name` with its files rewritten, and passes its probes' reports to `onReport`.
 * @param {string} name
 * @param {(path: string, contents: string) => string} rewrite
 * @param {(value: any) => void} onReport
 */
export async function launchProbedApp(name, rewrite, onReport) {
  const app = await launchApp(name, await findFreePort());

  /** @param {string} file */
  async function loadFile(file) {
    const response = await fetch(app.url + file);
    // Latin-1 maps bytes to characters and back unchanged, so images are preserved.
    const contents = Buffer.from(await response.arrayBuffer()).toString('latin1');
    const body = Buffer.from(rewrite(file, contents), 'latin1');
    return { status: response.status, type: response.headers.get('content-type') ?? '', body };
  }

  /** @type {Map<string, ReturnType<typeof loadFile>>} */
  const files = new Map();
  const proxy = http.createServer(async (request, response) => {
    const { pathname, search } = new URL(request.url ?? '/', app.url);
    if (pathname === '/bench-report') {
      onReport(JSON.parse(decodeURIComponent(search.slice(1))));
      response.writeHead(204, { 'cache-control': 'no-store' }).end();
      return;
    }
    const file = files.get(pathname) ?? loadFile(pathname);
    files.set(pathname, file);
    const { status, type, body } = await file;
    response.writeHead(status, { 'content-type': type }).end(body);
  });
  const url = `http://127.0.0.1:${await listen(proxy)}`;
  async function stop() {
    proxy.close().closeAllConnections();
    await app.stop();
  }
  return { url, stop };
}
