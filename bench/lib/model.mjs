// Sets up a benchmark's chat model: one from bench/apps/ollama, or any other that `qa` supports.
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { findFreePort } from './servers.mjs';
import { ROOT, startProcess } from './tools.mjs';

export const MODEL_OPTIONS = /** @type {const} */ ({
  model: { type: 'string' },
  'model-url': { type: 'string' },
});

/**
 * Returns the model flags for `qa`. `--model 135M` and `--model 1.7B` start Ollama with SmolLM2 of that size.
 * @param {{ model?: string, 'model-url'?: string }} options
 */
export async function prepareModel({ model = 'none', 'model-url': url }) {
  if (!['135M', '1.7B'].includes(model)) {
    return { flags: ['--model', model, ...(url ? ['--model-url', url] : [])], stop: () => null };
  }
  const port = await findFreePort();
  const server = startProcess(path.join(ROOT, 'bench/apps/ollama'), [String(port), model]);
  while (!server.output().includes('READY')) {
    if (!server.isRunning()) throw new Error(`Ollama ended:\n${server.output()}`);
    await sleep(100);
  }
  const flags = ['--model', 'ollama:smol', '--model-url', `http://127.0.0.1:${port}/v1`];
  return { flags, stop: server.stop };
}
