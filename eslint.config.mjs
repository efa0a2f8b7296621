import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';

import specs from './tests/it/support/specs.eslint.config.mjs';

export default defineConfig(
  globalIgnores(['target', 'qa-out', 'fixtures/released']),
  js.configs.recommended,
  { rules: { eqeqeq: ['error', 'smart'], 'no-var': 'error', 'prefer-const': 'error' } },
  { files: ['**/*.mjs'], languageOptions: { globals: globals.node } },
  // Benchmarks also contain functions that run in a page.
  { files: ['bench/**/*.mjs'], languageOptions: { globals: globals.browser } },
  { files: ['**/*.js'], languageOptions: { sourceType: 'script', globals: globals.browser } },
  {
    files: ['extension/*.js'],
    languageOptions: { sourceType: 'module', globals: globals.webextensions },
  },
  {
    // Each directory's files are concatenated into one scope. tsc checks their names, using the
    // tsconfig.json in that directory.
    files: ['src/browser/**/*.js', 'ai-browser-lab/js/*.js'],
    rules: {
      'no-undef': 'off',
      'no-redeclare': ['error', { builtinGlobals: false }],
      'no-unused-vars': ['error', { vars: 'local' }],
      'prefer-const': 'off',
    },
  },
  specs,
);
