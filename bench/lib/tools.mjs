// Runs qa and Playwright, and prints result tables.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs, stripVTControlCharacters } from 'node:util';

/** @typedef {Record<string, string>} Environment */
/** @typedef {{ code: number, output: string, seconds: number }} ProcessResult */
/** @typedef {{ name: string, status: string, reason: string, spec?: string }} Goal */

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

const PROCESS_TIMEOUT_MS = 15 * 60_000;

/** @type {Set<() => void>} */
const cleanups = new Set();
process.on('exit', () => [...cleanups].reverse().forEach((cleanup) => cleanup()));
process.on('SIGINT', () => process.exit(130));
process.on('SIGTERM', () => process.exit(143));

/** @param {string} message @returns {never} */
export function exitWithError(message) {
  console.error(message);
  process.exit(2);
}

/**
 * @template {NonNullable<import('node:util').ParseArgsConfig['options']>} const T
 * @param {string} usage
 * @param {T} options
 */
export function parseOptions(usage, options) {
  try {
    return parseArgs({ options }).values;
  } catch {
    return exitWithError(usage);
  }
}

/** @param {string} directory */
export function removePath(directory) {
  fs.rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
}

/** @param {string} directory */
export function removeAtExit(directory) {
  cleanups.add(() => removePath(directory));
}

/**
 * Creates a work directory inside `keep`. Without `keep`, it is temporary and removed at exit.
 * @param {string} [keep]
 */
export function createWorkDirectory(keep) {
  const parent = path.resolve(keep ?? os.tmpdir());
  fs.mkdirSync(parent, { recursive: true });
  const directory = fs.mkdtempSync(path.join(parent, 'qa-bench-'));
  if (keep) console.error(`Keeping files in ${directory}`);
  else removeAtExit(directory);
  // Emitted specs find Playwright through this symlink.
  fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(directory, 'node_modules'));
  return directory;
}

/**
 * Starts `program`. It is killed when this process exits.
 * @param {string} program
 * @param {string[]} args
 * @param {{ cwd?: string, env?: Environment, timeout?: number }} [options]
 */
export function startProcess(program, args, options = {}) {
  const env = { ...process.env, ...options.env };
  const child = spawn(program, args, { ...options, env, stdio: ['ignore', 'pipe', 'pipe'] });
  const kill = () => void child.kill('SIGKILL');
  cleanups.add(kill);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => (output += text));
  }
  const exited = once(child, 'close').then(([code]) => {
    cleanups.delete(kill);
    return Number(code ?? -1);
  });
  return {
    pid: child.pid,
    exited,
    isRunning: () => cleanups.has(kill),
    output: () => stripVTControlCharacters(output),
    stop: () => (kill(), exited),
  };
}

/**
 * @param {string} program
 * @param {string[]} args
 * @param {{ cwd: string, env: Environment }} options
 * @returns {Promise<ProcessResult>}
 */
async function runTimed(program, args, { cwd, env }) {
  const options = { cwd, env: { ...env, QA_BROWSER: findBrowser() }, timeout: PROCESS_TIMEOUT_MS };
  const startTime = performance.now();
  const child = startProcess(program, args, options);
  const code = await child.exited;
  return { code, output: child.output(), seconds: (performance.now() - startTime) / 1000 };
}

/** Returns `$QA_BROWSER`, or else the headless shell. */
export function findBrowser() {
  const directories = (process.env.PATH ?? '').split(path.delimiter);
  const shells = ['chromium-headless-shell', 'chrome-headless-shell'];
  const paths = shells.flatMap((name) =>
    directories.map((directory) => path.join(directory, name)),
  );
  return (
    process.env.QA_BROWSER ||
    paths.find((file) => fs.existsSync(file)) ||
    exitWithError('Install chromium-headless-shell, or name a browser in QA_BROWSER.')
  );
}

/** Returns `$QA_BIN`, or else makes a release build and returns its path. */
export function getQaBinary() {
  if (!process.env.QA_BIN) {
    execFileSync('cargo', ['build', '--release', '--locked'], { cwd: ROOT, stdio: 'inherit' });
    const target = path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? 'target');
    process.env.QA_BIN = path.join(target, 'release/qa');
  }
  return path.resolve(process.env.QA_BIN);
}

/**
 * Runs `qa explore` with its `QA_HOME`, output (`out`) and log (`qa.log`) in `directory`.
 * @param {string[]} args scenarios, and any flags
 * @param {string} directory
 * @param {Environment} [env]
 */
export async function runExplore(args, directory, env = {}) {
  fs.mkdirSync(directory, { recursive: true });
  const out = path.join(directory, 'out');
  const result = await runTimed(getQaBinary(), ['explore', ...args, '--out', out], {
    cwd: directory,
    env: { ...env, QA_HOME: path.join(directory, 'home') },
  });
  fs.writeFileSync(path.join(directory, 'qa.log'), result.output);
  const runFile = path.join(out, 'run.json');
  /** @type {{ goals: Goal[], usage: Record<'actions' | 'model_calls' | 'prompt_tokens', number> }} */
  const { goals, usage } = fs.existsSync(runFile)
    ? readJson(runFile)
    : { goals: [], usage: { actions: 0, model_calls: 0, prompt_tokens: 0 } };
  return { ...result, out, goals, usage };
}

/**
 * Returns a placeholder verdict for a goal that is missing from `run.json`.
 * @param {ProcessResult} run
 * @returns {Goal}
 */
export function buildMissingVerdict({ code, output }) {
  return { name: '', status: `exit ${code}`, reason: output.replace(/\s+/g, ' ') };
}

/**
 * Runs `playwright test` in the output directory `out`.
 * @param {string} out
 * @param {Environment} env
 * @param {string} [spec] the one file to run
 */
export function runPlaywright(out, env, spec) {
  const cli = path.join(ROOT, 'node_modules/@playwright/test/cli.js');
  const filter = spec ? [`${spec.replace(/[^\w/-]/g, '\\$&')}$`] : [];
  return runTimed(process.execPath, [cli, 'test', '--reporter=line', ...filter], { cwd: out, env });
}

/**
 * Runs `jobs` copies of `job`, which take `items` from one shared queue.
 * @template T
 * @param {number} jobs
 * @param {T[]} items
 * @param {(queue: Iterable<T>) => Promise<void>} job
 */
export async function runInParallel(jobs, items, job) {
  const queue = items.values();
  await Promise.all(Array.from({ length: jobs }, () => job(queue)));
}

/** @param {string} file */
export function readJson(file) {
  return JSON.parse(fs.readFileSync(file, 'utf8'));
}

/** @param {number[]} values */
export function getMedian(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Prints the header of a Markdown table. @param {string[]} titles */
export function printHeader(titles) {
  printRow(titles);
  printRow(titles.map(() => '---'));
}

/** @param {string[]} cells */
export function printRow(cells) {
  const escaped = cells.map((cell) => cell.replace(/[\\|<]/g, '\\$&').replace(/\s+/g, ' '));
  console.log(`| ${escaped.join(' | ')} |`);
}

/** @param {string} reason */
export function getFirstLine(reason) {
  return reason.trim().split('\n')[0].slice(0, 240);
}
