// Wraps the official SDK's client, with helpers that find refs in replies as a model would.
import assert from 'node:assert/strict';

import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

export const { APP, QA } = process.env;

export function connectOverStdio(flags = [], onElicitation) {
  const args = ['mcp', '--headless', '--offline', '--output-dir', 'out', ...flags];
  return connect(new StdioClientTransport({ command: QA, args, env: process.env }), onElicitation);
}

export function connectOverHttp(url, token, onElicitation) {
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  return connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }), onElicitation);
}

/** Connects over `transport`. `onElicitation` answers the server's confirmation requests. */
async function connect(transport, onElicitation) {
  const capabilities = onElicitation ? { elicitation: {} } : {};
  const client = new Client({ name: 'test', version: '1' }, { capabilities });
  if (onElicitation)
    client.setRequestHandler('elicitation/create', ({ params }) => onElicitation(params.message));
  await client.connect(transport);
  const replies = [];
  async function callTool(name, args, expectsError) {
    const result = await client.callTool({ name, arguments: args });
    const { text } = result.content[0];
    replies.push(text);
    console.log(`> ${name} ${JSON.stringify(args)}\n${text.slice(0, 1500)}\n`);
    assert.equal(result.isError, expectsError, `${name}: ${text}`);
    return text;
  }
  return {
    client,
    transport,
    replies,
    call: (name, args = {}) => callTool(name, args, false),
    fail: (name, args = {}) => callTool(name, args, true),
    /** Returns the ref on the first line with `words` (after `below`), in the last reply that has them. */
    ref(words, below = '') {
      const parts = replies
        .filter((reply) => reply.includes(below))
        .map((reply) => reply.slice(reply.indexOf(below)));
      const lines = parts.reverse().flatMap((part) => part.split('\n'));
      const line = lines.find(
        (candidate) => candidate.includes(words) && candidate.includes('[ref='),
      );
      assert.ok(line, `no reply has ${words}`);
      return /\[ref=(e\d+)\]/.exec(line)[1];
    },
  };
}

/** Signs in to the lab, and fills the cart and the delivery form. */
export async function checkOut({ call, ref }, password) {
  assert.match(
    await call('browser_navigate', { url: APP }),
    /^ *- button "Sign in" \[ref=e\d+\]$/m,
  );
  await call('browser_type', {
    element: 'Email',
    ref: ref('textbox "Email"'),
    text: 'demo@local.test',
  });
  await call('browser_type', { target: ref('textbox "Password"'), text: password, submit: true });
  await call('browser_type', { target: ref('searchbox'), text: 'monitor' });
  const added = await call('browser_click', { target: ref('"Add to cart"', '4K Monitor Pro') });
  assert.match(added, /Total: 299 EUR/);
  assert.doesNotMatch(added, /Gaming Monitor/);
  await call('browser_click', { target: ref('"Continue to checkout"') });
  // These calls are sent concurrently, and must run in order.
  const names = ['A', 'B', 'C', 'D', 'Test Customer'];
  const target = ref('textbox "Full name"');
  const typed = await Promise.all(names.map((text) => call('browser_type', { target, text })));
  typed.forEach((reply, index) => assert.match(reply, new RegExp(`: ${names[index]}$`)));
  assert.match(await call('browser_snapshot', { find: 'Full name' }), /: Test Customer$/m);
  const fields = [
    { name: 'City', type: 'textbox', target: ref('textbox "City"'), value: 'Testville' },
    { name: 'Address', type: 'textbox', ref: ref('textbox "Address"'), value: '1 Example Road' },
  ];
  await call('browser_fill_form', { fields });
  assert.match(await call('qa_check', { condition: 'The total is 299 EUR' }), /^It holds/);
}
