// One interface for qa mcp and its peers. Each action returns the page state that a model would receive.
import { execFile, execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';

import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

import { findBrowser, getQaBinary } from './tools.mjs';

/**
 * @typedef {object} Driver
 * @property {string} preamble the server's instructions and tools, as a model is sent them
 * @property {string[]} turns each call and its reply
 * @property {(url: string) => Promise<string>} open
 * @property {(ref: string) => Promise<string>} click
 * @property {(ref: string, text: string) => Promise<string>} fill
 * @property {() => Promise<string>} takeSnapshot
 * @property {(text: string) => Promise<string>} [find]
 * @property {() => Promise<void>} stop
 */

const PACKAGES = ['@playwright/mcp@0.0.88', 'agent-browser@0.45.0', 'gpt-tokenizer@4.1.2'];
const CACHE = process.env.QA_APPS_CACHE ?? path.join(os.homedir(), '.cache/qa-apps');
const PREFIX = path.join(
  CACHE,
  `mcp-peers-${PACKAGES.map((packageSpec) => packageSpec.split('@').pop()).join('-')}`,
);
const MODULES = path.join(PREFIX, 'node_modules');
/** Finds agent-browser's native binary, which avoids its Node launcher. */
const findAgentBrowser = () =>
  fs.globSync(path.join(MODULES, '@agent-browser/cli-*/**/agent-browser'))[0];
const NO_TELEMETRY_ENV = {
  DO_NOT_TRACK: '1',
  NO_UPDATE_NOTIFIER: '1',
  AGENT_BROWSER_NO_VERSION_CHECK: '1',
};

/** Installs `PACKAGES` in the apps cache if they are missing. @returns {Promise<(text: string) => number>} a token counter */
export async function installPeers() {
  if (!findAgentBrowser()) {
    const flags = ['--prefix', PREFIX, '--ignore-scripts', '--no-audit', '--no-fund'];
    execFileSync('npm', ['install', ...flags, ...PACKAGES], {
      env: { ...process.env, ...NO_TELEMETRY_ENV },
    });
  }
  fs.chmodSync(findAgentBrowser(), 0o755);
  return createRequire(`${PREFIX}/`)('gpt-tokenizer/encoding/o200k_base').countTokens;
}

/** @param {string} command @param {string[]} args @param {string} cwd @param {Record<string, string>} env */
async function connect(command, args, cwd, env = {}) {
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(
    new StdioClientTransport({ command, args, cwd, env: { ...NO_TELEMETRY_ENV, ...env } }),
  );
  const listedTools = [];
  for (let cursor, hasMore = true; hasMore; hasMore = !!cursor) {
    const page = await client.listTools({ cursor });
    listedTools.push(...page.tools);
    cursor = page.nextCursor;
  }
  const functions = listedTools.map(({ name, description, inputSchema }) => ({
    name,
    description,
    parameters: inputSchema,
  }));
  /** @type {string[]} */
  const turns = [];
  /** @param {string} name @param {Record<string, unknown>} args */
  async function callTool(name, args = {}) {
    const result = await client.callTool(
      { name, arguments: args },
      {
        timeout: 300_000,
      },
    );
    const text = /** @type {{text?: string}[]} */ (result.content)
      .map((part) => part.text ?? '')
      .join('\n');
    if (result.isError) throw new Error(`${name}: ${text}`);
    turns.push(`${JSON.stringify({ name, arguments: args })}\n${text}`);
    return text;
  }
  const preamble = `${client.getInstructions() ?? ''}\n${JSON.stringify(functions)}`;
  return { call: callTool, turns, preamble, stop: () => client.close() };
}

/**
 * Creates a driver for a server with Playwright MCP's tools.
 * @param {Awaited<ReturnType<typeof connect>>} server @param {string} cwd @returns {Driver}
 */
function createPlaywrightDriver({ call, ...server }, cwd) {
  /** @param {string} name @param {Record<string, unknown>} args */
  async function runAction(name, args) {
    const reply = await call(name, args);
    // Playwright MCP may put its snapshot in a file. It counts as part of the reply, not as another turn.
    const file = /\[Snapshot\]\((.+?)\)/.exec(reply)?.[1];
    const state = file ? fs.readFileSync(path.resolve(cwd, file), 'utf8') : '';
    server.turns[server.turns.length - 1] += state;
    return reply + state;
  }
  return {
    ...server,
    open: (url) => runAction('browser_navigate', { url }),
    click: (target) => runAction('browser_click', { target }),
    fill: (target, text) => runAction('browser_type', { target, text }),
    takeSnapshot: () => runAction('browser_snapshot', {}),
  };
}

/** @param {string} cwd @returns {Promise<Driver>} */
async function startAgentBrowser(cwd) {
  const program = findAgentBrowser();
  const env = {
    AGENT_BROWSER_EXECUTABLE_PATH: findBrowser(),
    AGENT_BROWSER_SOCKET_DIR: fs.mkdtempSync(path.join(cwd, 'a')),
    AGENT_BROWSER_IDLE_TIMEOUT_MS: '60000',
  };
  // The MCP server only wraps the CLI, so the benchmark times the faster CLI directly.
  const { preamble, stop } = await connect(program, ['mcp'], cwd, env);
  await stop();
  const options = { cwd, env: { ...process.env, ...NO_TELEMETRY_ENV, ...env }, maxBuffer: 1 << 28 };
  const runCli = async (/** @type {string[]} */ ...args) =>
    (await promisify(execFile)(program, args, options)).stdout;
  /** @type {string[]} */
  const turns = [];
  /** An action and the snapshot after it count as one turn. @param {string[]} args */
  async function runAction(...args) {
    const state = (args.length ? await runCli(...args) : '') + (await runCli('snapshot'));
    turns.push(`${JSON.stringify(args)}\n${state}`);
    return state;
  }
  return {
    preamble,
    turns,
    open: (url) => runAction('open', url),
    click: (ref) => runAction('click', `@${ref}`),
    fill: (ref, text) => runAction('fill', `@${ref}`, text),
    takeSnapshot: () => runAction(),
    stop: async () => void (await runCli('close')),
  };
}

/** @param {string} cwd @returns {{name: string, start: () => Promise<Driver>}[]} */
export function listBrowserTools(cwd) {
  const flags = ['--headless', '--isolated', '--executable-path', findBrowser()];
  const playwright = [path.join(MODULES, '@playwright/mcp/cli.js'), ...flags];
  // Chromium has no sandbox as root, which qa and agent-browser detect automatically.
  if (process.getuid?.() === 0) playwright.push('--no-sandbox');
  return [
    {
      name: 'qa mcp',
      async start() {
        const server = await connect(getQaBinary(), ['mcp', ...flags], cwd, { QA_HOME: cwd });
        const find = (/** @type {string} */ find) => server.call('browser_snapshot', { find });
        return { ...createPlaywrightDriver(server, cwd), find };
      },
    },
    { name: 'agent-browser', start: () => startAgentBrowser(cwd) },
    {
      name: 'Playwright MCP',
      async start() {
        const driver = createPlaywrightDriver(
          await connect(process.execPath, playwright, cwd),
          cwd,
        );
        /** `browser_type` returns no state, so this adds a snapshot to the same turn. @type {Driver['fill']} */
        async function fill(ref, text) {
          const state = (await driver.fill(ref, text)) + (await driver.takeSnapshot());
          driver.turns.push(driver.turns.splice(-2).join('\n'));
          return state;
        }
        return { ...driver, fill };
      },
    },
  ];
}
