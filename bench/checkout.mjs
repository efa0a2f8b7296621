#!/usr/bin/env node
// Times a whole first `qa explore` of the checkout scenario against a replay of its spec.
import path from 'node:path';

import { findFreePort, startServer } from './lib/servers.mjs';
import {
  ROOT,
  findBrowser,
  runExplore,
  getMedian,
  runPlaywright,
  printHeader,
  printRow,
  getQaBinary,
  exitWithError,
  parseOptions,
  createWorkDirectory,
} from './lib/tools.mjs';

const USAGE = 'bench/checkout.mjs [--runs N]';
const SCENARIO = path.join(ROOT, 'scenarios/checkout.yaml');

const runs = Number(parseOptions(USAGE, { runs: { type: 'string', default: '9' } }).runs);
if (!(runs >= 1)) exitWithError(USAGE);

/** Returns the duration of a successful run, and exits if the run failed. @param {import('./lib/tools.mjs').ProcessResult} result */
function getDurationSeconds({ code, output, seconds }) {
  return code === 0 ? seconds : exitWithError(`A run ended with status ${code}:\n${output}`);
}

/** @param {string} command @param {number[]} times */
function printTimes(command, times) {
  const statistics = [getMedian(times), Math.min(...times), Math.max(...times)];
  printRow([command, ...statistics.map((seconds) => `${seconds.toFixed(3)} s`)]);
}

const workDirectory = createWorkDirectory();
// Replays use a running lab. qa's time includes starting and stopping its own.
const port = await findFreePort();
const lab = await startServer(getQaBinary(), ['lab', '--port', String(port)], port);

const [exploreTimes, replayTimes] = [/** @type {number[]} */ ([]), /** @type {number[]} */ ([])];
// Round 0 is a warm-up: it fills the system's file cache, and fetches the embedder if needed.
for (let round = 0; round <= runs; round++) {
  const exploreEnv = { LAB_PORT: String(await findFreePort()) };
  exploreTimes.push(
    getDurationSeconds(
      await runExplore([SCENARIO], path.join(workDirectory, `${round}`), exploreEnv),
    ),
  );
  const env = { QA_BASE_URL: lab.url, LAB_PASSWORD: 'demo123' };
  replayTimes.push(getDurationSeconds(await runPlaywright(path.join(workDirectory, '0/out'), env)));
}
await lab.stop();
exploreTimes.shift();
replayTimes.shift();

printHeader(['Command', 'Median', 'Fastest', 'Slowest']);
printTimes('`qa explore`, first run', exploreTimes);
printTimes('`playwright test`, replaying its spec', replayTimes);
const ratio = (getMedian(exploreTimes) / getMedian(replayTimes)).toFixed(2);
console.log(`\nRatio of medians: ${ratio} (${runs} runs each, ${path.basename(findBrowser())})`);
