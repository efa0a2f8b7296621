// Loads every fault. Each gets an opaque id, such as `gitea-b3`.
import fs from 'node:fs';
import path from 'node:path';

/** @param {string} file a path of the form `SET/APP.mjs` */
async function loadFaults(file) {
  const { dir: set, name: app } = path.parse(file);
  /** @type {import('./kit.mjs').FaultSet} */
  const { signIn, faults } = (await import(`./${file}`)).default;
  return faults.map((fault, index) => ({
    ...fault,
    id: `${app}-${set}${index + 1}`,
    set,
    app,
    signIn,
  }));
}

const files = fs.globSync('*/*.mjs', { cwd: import.meta.dirname }).sort();

export const FAULTS = (await Promise.all(files.map(loadFaults))).flat();
