// A checkout with no flags, as when qa replaces Playwright MCP in mcp.json.
import assert from 'node:assert/strict';

import { checkOut, connectOverStdio } from './client.mjs';

const qa = await connectOverStdio([
  '--isolated',
  '--browser',
  'chrome',
  '--viewport-size',
  '1200,800',
  '--caps',
  'vision',
]);
const { call, fail, ref } = qa;
assert.match(await fail('browser_snapshot'), /browser_navigate first/);
await checkOut(qa, 'demo123');

// A client without elicitation cannot place the order.
const expectedDenial = /may not click "Place order".*Do not buy without the user's yes/;
assert.match(await fail('browser_click', { target: ref('"Place order"') }), expectedDenial);
assert.match(await fail('browser_press_key', { key: 'Enter' }), expectedDenial);
assert.match(await fail('qa_steps', { steps: 'Click "Place order"' }), expectedDenial);

// The first origin is the fence, even in a new browser.
assert.match(await fail('browser_navigate', { url: process.env.ELSEWHERE }), /Stay on the origins/);
assert.match(await call('qa_save', { name: 'Checkout' }), /reads QA_TYPED_PASSWORD_1/);
assert.match(await call('qa_roam', { seconds: 4 }), /^Bugs: 0\./);
await call('browser_close');
assert.match(await fail('browser_navigate', { url: process.env.ELSEWHERE }), /Stay on the origins/);
assert.match(await call('qa_save', { name: 'Checkout' }), /checkout-2/);
assert.ok(!qa.replies.join().includes('demo123'));
await qa.client.close();
