// The lint rules for the specs that qa emits, and for this repository's own specs.
import playwright from 'eslint-plugin-playwright';
import typescript from 'typescript-eslint';

export default [
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ['**/*.ts'] })),
  { ...playwright.configs['flat/recommended'], files: ['**/*.spec.ts'] },
];
