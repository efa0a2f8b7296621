// Each of Playwright MCP's tools, in one recording.
import assert from 'node:assert/strict';
import fs from 'node:fs';

import { APP, connectOverStdio } from './client.mjs';

const { call, fail, ref, client } = await connectOverStdio(['--allow', 'Reserve']);
const openPage = (page) => call('browser_navigate', { url: `${APP}/${page}` });
const clickByName = (name, extraArgs) =>
  call('browser_click', { target: ref(`"${name}"`), ...extraArgs });

await openPage('mcp/desk.html');
assert.match(await clickByName('Delay'), /^New or changed:\n- text \[ref=e\d+\]: Arrived late$/);
assert.match(await clickByName('Copy'), /Shown briefly: "Copied"/);
assert.match(
  await clickByName('Break'),
  /Page error: TypeError.*\nRequest failed: .*\/missing => \[404\]/,
);
assert.match(
  await call('browser_console_messages', { level: 'info' }),
  /\[LOG\] about to break\n\[ERROR\] TypeError/,
);
assert.doesNotMatch(await call('browser_console_messages', { level: 'error' }), /about to/);
assert.match(
  await call('browser_network_requests', { static: false, filter: 'miss' }),
  /^\[GET\] \S+ => \[404\]$/,
);
assert.match(await call('browser_network_requests', { static: true }), /common\.js/);
await clickByName('Mark', { modifiers: ['Shift'] });
assert.match(await call('browser_hover', { target: ref('"Hint"') }), /A tip/);
await call('browser_select_option', { target: ref('"Size"'), values: ['l'] });
assert.match(
  await fail('browser_select_option', { target: ref('"Size"'), values: ['Huge'] }),
  /"Small", "Large"/,
);
await call('browser_fill_form', { fields: [{ target: ref('"Gift wrap"'), value: 'true' }] });
await call('browser_type', { target: ref('"Note"'), text: 'hi', slowly: true });
assert.match(await call('browser_press_key', { key: 'Escape' }), /Noted/);
await clickByName('Dawdle');
assert.match(await call('browser_wait_for', { text: 'Arrived slowly' }), /Arrived slowly/);
assert.match(await fail('browser_wait_for', { textGone: 'Desk', time: 0.1 }), /still shown/);
assert.match(await call('browser_resize', { width: 500, height: 400 }), /Narrow layout/);

for (const [args, size] of [
  [{}, [500, 400]],
  [{ target: 'h1', filename: '../h.png' }, [484]],
]) {
  const { content } = await client.callTool({ name: 'browser_take_screenshot', arguments: args });
  const png = Buffer.from(content[1].data, 'base64');
  assert.deepEqual([png.readUInt32BE(16), png.readUInt32BE(20)].slice(0, size.length), size);
}
assert.ok(fs.existsSync('out/files/h.png'));
await call('browser_resize', { width: 1280, height: 720 });

// The page reuses the element for another person's row.
const greetAnn = ref('"Greet"', 'Ann');
await clickByName('Next people');
assert.match(await fail('browser_click', { target: greetAnn }), /is stale/);
await call('browser_click', { target: ref('"Greet"', 'Di') });
const delay = ref('"Delay"');

await openPage('pages/board.html');
assert.match(await fail('browser_click', { target: delay }), /is stale/);
assert.match(await fail('browser_click', { target: 'e9999' }), /there is no ref/);
await call('browser_drag', {
  startRef: ref('"Write tests"'),
  endTarget: ref(': Done'),
});

await openPage('pages/files.html');
assert.match(await clickByName('Attach receipt'), /file chooser is open/);
await call('browser_file_upload', { paths: ['note.txt'] });
await call('browser_wait_for', { text: 'note.txt uploaded' });
assert.match(await clickByName('Export CSV'), /Downloaded: "report.csv"/);

await openPage('pages/tabs.html');
assert.match(await clickByName('Read the terms'), /A new tab opened/);
assert.match(
  await call('browser_tabs', { action: 'new', url: '/pages/files.html' }),
  /- 2: \(current\) "Documents"/,
);
assert.match(
  await call('browser_tabs', { action: 'close', index: 1 }),
  /- 1: \(current\) "Documents"/,
);
assert.match(await call('browser_tabs', { action: 'select', index: 0 }), /heading "Settings"/);
assert.match(await call('browser_navigate_back'), /heading "Documents"/);

await openPage('pages/dialogs.html');
assert.match(await clickByName('Show quota'), /Dialog: alert "Quota is 5 GB"/);
assert.match(await clickByName('Rename'), /A prompt dialog is open: "New name\?"/);
assert.match(await fail('browser_snapshot'), /browser_handle_dialog/);
assert.match(await call('browser_handle_dialog', { accept: true, promptText: 'Taxes' }), /Renamed/);
await clickByName('Archive');
assert.match(await call('browser_handle_dialog', { accept: false }), /dismissed/);
await call('qa_save', { name: 'Tools' });

assert.match(await fail('browser_evaluate', { function: '() => 1' }), /not supported: a script/);
assert.match(
  await fail('browser_snapshot', { boxes: true }),
  /does not support the parameter `boxes`/,
);
assert.match(await fail('browser_click', {}), /missing field `target`/);

const table = await openPage('pages/large.html?5000');
assert.ok(table.length < 7000 && table.includes('Part 0') && !table.includes('Part 4000'));
const [, offset] = /more from offset (\d+)/.exec(table);
assert.match(await call('browser_snapshot', { offset: Number(offset) }), /Part \d\d/);
await call('browser_snapshot', { find: 'Part 4000' });
assert.match(await call('browser_click', { target: ref('"Reserve"', 'Part 4000 |') }), /Reserved/);
await client.close();
