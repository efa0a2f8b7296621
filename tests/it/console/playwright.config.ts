import { defineConfig } from '@playwright/test';

export default defineConfig({
  workers: 1,
  reporter: 'list',
  timeout: 300_000,
  expect: { timeout: 60_000 },
  use: { launchOptions: { executablePath: process.env.QA_BROWSER }, actionTimeout: 60_000 },
});
