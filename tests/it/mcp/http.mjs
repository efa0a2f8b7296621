// Two clients of one server, whose guard comes from a scenario.
import assert from 'node:assert/strict';

import { APP, checkOut, connectOverHttp } from './client.mjs';

const { MCP, TOKEN } = process.env;
await assert.rejects(connectOverHttp(MCP, `${TOKEN}x`), /token/);

const questions = [];
const answers = [
  { action: 'decline' },
  ...[false, true].map((allow) => ({ action: 'accept', content: { allow } })),
];
const first = await connectOverHttp(
  MCP,
  TOKEN,
  (question) => answers[questions.push(question) - 1],
);
const { tools } = await first.client.listTools();
assert.equal(tools.length, 23);
assert.match(tools.find((tool) => tool.name === 'browser_type').description, /\$\{LAB_PASSWORD\}/);
await checkOut(first, 'LAB_PASSWORD');

const second = await connectOverHttp(MCP, TOKEN);
assert.match(await second.call('browser_navigate', { url: APP }), /button "Sign in"/);
const steps = 'Sign in. Add the cheapest monitor to the cart. What is the total?';
assert.match(await second.call('qa_steps', { steps }), /What is the total\? ".*299 EUR"/);
assert.match(
  await second.fail('browser_navigate', { url: '/addresses' }),
  /Do not visit \/addresses/,
);
assert.match(await second.fail('qa_check', { condition: 'The total is 1 EUR' }), /does not hold/);
assert.match(await second.call('qa_save', { name: 'English' }), /is a failed test/);
await second.transport.terminateSession();
await second.client.close();

const target = first.ref('"Place order"');
await first.fail('browser_click', { target });
await first.fail('qa_steps', { steps: 'Place the order' });
assert.match(await first.call('browser_click', { target }), /Order confirmed/);
assert.deepEqual(questions, Array(3).fill('May qa click "Place order"?'));
await first.call('qa_save', { name: 'Order' });
assert.ok(![...first.replies, ...second.replies].join().includes('demo123'));
await first.client.close();
