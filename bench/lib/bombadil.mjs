// Runs Bombadil on the lab, with its default properties and actions.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { startProxy } from './proxy.mjs';
import { findFreePort } from './servers.mjs';
import { LAB_ACCOUNT, serveLab } from './subjects.mjs';
import { findBrowser, startProcess } from './tools.mjs';

const PACKAGE = '@antithesishq/bombadil';
const VERSION = '0.7.0';
/** Bombadil finishes its current action after the time limit, and typing can take many seconds. */
const GRACE_SECONDS = 60;

/** Installs Bombadil in the apps cache if it is missing, and returns the binary's path. */
function installBombadil() {
  const cache = process.env.QA_APPS_CACHE ?? path.join(os.homedir(), '.cache/qa-apps');
  const prefix = path.join(cache, `bombadil-${VERSION}`);
  const name = `bombadil-${os.platform()}-${os.arch()}`;
  const file = path.join(prefix, 'node_modules', PACKAGE, 'binaries', name);
  if (!fs.existsSync(file)) {
    const flags = ['--prefix', prefix, '--ignore-scripts', '--no-audit', '--no-fund'];
    execFileSync('npm', ['install', ...flags, `${PACKAGE}@${VERSION}`]);
  }
  return file;
}

/**
 * Starts a proxy to `labUrl` that adds a session cookie to every request. Bombadil cannot sign in,
 * so it would otherwise test nothing after signing out.
 * @param {string} labUrl
 */
async function startSignedInProxy(labUrl) {
  const response = await fetch(`${labUrl}/api/login`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(LAB_ACCOUNT),
  });
  const [cookie] = response.headers.getSetCookie()[0].split(';');
  const labProxy = await startProxy(labUrl);
  labProxy.intercept({
    pattern: /^(?!POST \/api\/logout)/,
    handleRequest: (request, forward) =>
      forward({ ...request, headers: { ...request.headers, cookie } }),
  });
  return labProxy;
}

/**
 * @param {string[]} flags for `qa lab`
 * @param {number} seconds
 * @param {string} directory
 * @returns {Promise<{ violated: string[], actions: number, runError: string }>}
 */
export async function runBombadil(flags, seconds, directory) {
  const program = installBombadil();
  fs.mkdirSync(directory, { recursive: true });
  const lab = await serveLab(flags, await findFreePort());
  const labProxy = await startSignedInProxy(lab.url);
  const options = `--headless --no-sandbox --time-limit ${seconds}s --output-path out`;
  const child = startProcess(program, ['browser', 'test', labProxy.url, ...options.split(' ')], {
    cwd: directory,
    env: { CHROME: findBrowser(), DO_NOT_TRACK: '1' },
    timeout: (seconds + GRACE_SECONDS) * 1000,
  });
  const code = await child.exited;
  labProxy.stop();
  await lab.stop();
  fs.writeFileSync(path.join(directory, 'bombadil.log'), child.output());

  const trace = path.join(directory, 'out/trace.jsonl');
  // A last line without a newline was truncated when Bombadil was stopped.
  const lines = fs.existsSync(trace) ? fs.readFileSync(trace, 'utf8').split('\n').slice(0, -1) : [];
  /** @type {{ name: string }[]} */
  const violations = lines.flatMap((line) => JSON.parse(line).violations);
  const finished = child.output().includes('Test finished');
  return {
    violated: [...new Set(violations.map(({ name }) => name))],
    actions: Math.max(lines.length - 1, 0),
    runError: finished ? '' : `exit ${code}: ${child.output().trim().split('\n').at(-1)}`,
  };
}
