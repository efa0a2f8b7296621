// The subjects of the bug benchmark: the lab or a real app, each with a bug that can be disabled.
import { execFileSync } from 'node:child_process';
import http from 'node:http';
import path from 'node:path';

import { startProxy } from './proxy.mjs';
import { APPS } from './real-apps.mjs';
import { findFreePort, launchApp, listen, startServer } from './servers.mjs';
import { ROOT, getQaBinary } from './tools.mjs';

/**
 * A subject starts with fresh data and its bug enabled.
 * @typedef {object} Subject
 * @property {string} scenario
 * @property {import('./tools.mjs').Environment} env for qa and for its specs
 * @property {(hasBug: boolean) => Promise<void>} prepare resets the data, and enables or disables the bug
 * @property {() => Promise<void>} stop
 */

export const LAB_ACCOUNT = { email: 'demo@local.test', password: 'demo123' };

export function listLabBugs() {
  const output = execFileSync(getQaBinary(), ['lab', '--list-bugs'], { encoding: 'utf8' });
  return [...(output.match(/^\S+/gm) ?? [])];
}

/** @param {string[]} flags @param {number} port */
export function serveLab(flags, port) {
  return startServer(getQaBinary(), ['lab', '--port', String(port), ...flags], port);
}

/**
 * Creates a subject for a lab that qa starts itself, through the scenario's `serve`.
 * @param {string[]} flags
 * @returns {Promise<Subject>}
 */
export async function createLabSubject(flags) {
  const port = await findFreePort();
  /** @type {Awaited<ReturnType<typeof serveLab>> | undefined} */
  let lab;
  const stop = async () => void (await lab?.stop());
  return {
    scenario: path.join(ROOT, 'scenarios/exploratory.yaml'),
    env: { LAB_PORT: String(port), LAB_FLAGS: flags.join(' '), LAB_PASSWORD: LAB_ACCOUNT.password },
    async prepare(hasBug) {
      await stop();
      lab = await serveLab(hasBug ? flags : [], port);
    },
    stop,
  };
}

/** Starts TodoMVC without the script that reports its storage. */
async function startPlainTodomvc() {
  const { url, stop } = await launchApp('todomvc', await findFreePort());
  return { urls: { '': url }, reset() {}, stop };
}

/** @param {string} name */
export async function startProxiedApp(name) {
  const app = await (name === 'todomvc' ? startPlainTodomvc : APPS[name])();
  const appProxy = await startProxy(app.urls['']);
  let pendingReset = Promise.resolve();
  return {
    ...appProxy,
    // Resets are serialised, because some resets restart the app.
    reset: () => (pendingReset = pendingReset.then(app.reset, app.reset)),
    async stop() {
      appProxy.stop();
      await pendingReset.finally(app.stop);
    },
  };
}

/**
 * @param {string} name
 * @param {import('./proxy.mjs').Interception} [fault]
 * @returns {Promise<Subject>}
 */
export async function createAppSubject(name, fault) {
  const app = await startProxiedApp(name);
  app.intercept(fault);
  // The scenario's `reset` calls this, on a port that the pages cannot reach through the fence.
  const resetServer = http.createServer((_, response) => {
    app.reset().then(
      () => response.end(),
      () => response.writeHead(500).end(),
    );
  });
  const RESET_URL = `http://127.0.0.1:${await listen(resetServer)}`;
  /** @param {boolean} hasBug */
  function prepare(hasBug) {
    app.intercept(hasBug ? fault : undefined);
    return app.reset();
  }
  return {
    scenario: path.join(ROOT, 'bench/roaming', `${name}.yaml`),
    env: { APP_URL: app.url, RESET_URL, APP_PASSWORD: 'qa-pass-123' },
    prepare,
    async stop() {
      resetServer.close();
      await app.stop();
    },
  };
}
