// The guard applies to every tool.
import assert from 'node:assert/strict';

import { APP, connectOverStdio } from './client.mjs';

const flags = ['--allowed-origins', APP, '--secrets', 'secrets.env', '--allow', 'Remove tag'];
const qa = await connectOverStdio([...flags, '--guardrail', 'Do not click "Go live"']);
const { call, fail, ref } = qa;
assert.match(await fail('browser_navigate', { url: process.env.ELSEWHERE }), /Stay on the origins/);
await call('browser_navigate', { url: `${APP}/mcp/risks.html` });
assert.match(
  await fail('browser_navigate', { url: `file://${process.cwd()}/note.txt` }),
  /open a file: address/,
);
assert.match(await fail('browser_navigate', { url: '/drafts/7/delete' }), /Do not delete/);

const amount = ref('"Amount"');
assert.match(await fail('browser_type', { target: amount, text: '5', submit: true }), /Do not pay/);
assert.match(await fail('browser_type', { target: amount, text: '5\n', slowly: true }), /one line/);
assert.match(
  await fail('browser_type', { target: ref('"Pay now"'), text: ' ', slowly: true }),
  /takes no text/,
);
assert.match(await fail('browser_press_key', { key: 'Tab+Enter' }), /one key at a time/);
await call('browser_press_key', { key: 'Tab' });
for (const key of ['Enter', 'Shift+Space', '\n']) {
  assert.match(await fail('browser_press_key', { key }), /Do not pay/);
}
assert.match(await fail('qa_steps', { steps: 'Click "Pay now"' }), /Do not pay/);

const rule = /Rule: Do not click "Go live"/;
assert.match(await fail('browser_click', { target: ref('"Go live"') }), rule);
assert.match(
  await fail('browser_type', { target: ref('"Headline"'), text: 'x', submit: true }),
  rule,
);
assert.match(
  await fail('qa_steps', { steps: 'Do not click "Tidy". Click "Clean".' }),
  /cannot be added/,
);

// A button with a neutral name can open a high-risk dialog.
await call('browser_click', { target: ref('"Tidy"') });
assert.match(await fail('browser_handle_dialog', { accept: true }), /Do not delete/);
assert.match(
  await fail('qa_steps', { steps: 'Click "Tidy" and accept the dialog' }),
  /Do not delete/,
);
await call('browser_click', { target: ref('"Clean"') });
assert.match(await fail('browser_click', { target: ref('"OK"') }), /Do not delete/);
await call('browser_click', { target: ref('"Cancel"') });
await call('browser_click', { target: ref('"Remove tag"') });
assert.match(await call('browser_handle_dialog', { accept: true }), /Saved/);

assert.match(
  await call('browser_type', { target: ref('"Key"'), text: 'API_KEY' }),
  /You typed \$\{API_KEY\}/,
);
assert.match(await call('browser_network_requests'), /echo\?key=\$\{API_KEY\}/);
assert.match(await call('browser_console_messages'), /\$\{API_KEY\}/);
assert.match(await call('browser_snapshot', { find: 'tulip' }), /^0 of/m);
await call('browser_snapshot', { filename: 'page.md' });
assert.match(await fail('qa_steps', { steps: 'Type "${QA_HOME}" into Key' }), /QA_HOME is not set/);
await call('qa_save', { name: 'Risks' });
assert.ok(!qa.replies.join().includes('8812'));

await call('browser_navigate', { url: '/pages/files.html' });
await call('browser_click', { target: ref('"Attach receipt"') });
for (const path of ['secrets.env', '.hidden', import.meta.filename]) {
  assert.match(await fail('browser_file_upload', { paths: [path] }), /Rule: Upload only/);
}
assert.match(
  await fail('qa_steps', { steps: 'Upload "secrets.env" to "Attach receipt"' }),
  /Upload only/,
);
await qa.client.close();
