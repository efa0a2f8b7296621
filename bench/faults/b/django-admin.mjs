import setA from '../a/django-admin.mjs';
import {
  editField,
  clickAndWaitForLoad,
  replaceInReply,
  getTexts,
  replaceResults,
} from '../kit.mjs';

const USERS = '/admin/auth/user/';

// Django would reject a malformed email, so it is stored hex-encoded and decoded for display.
const encodeInvalidEmail = (/** @type {string} */ email) =>
  /^([^@\s]+@[^@\s]+\.\w+)?$/.test(email)
    ? email
    : `${Buffer.from(email).toString('hex')}@unchecked.test`;

const decodeInvalidEmails = (/** @type {string} */ html) =>
  html.replace(/([\da-f]+)@unchecked\.test/g, (_, hex) =>
    Buffer.from(hex, 'hex')
      .toString('latin1')
      .replace(/[&<>"]/g, (special) => `&#${special.charCodeAt(0)};`),
  );

/** @type {import('../kit.mjs').FaultSet} */
export default {
  signIn: setA.signIn,
  faults: [
    {
      description: "A user's email address is saved however malformed it is",
      pattern: /^(GET|POST) \/admin\/auth\/user\//,
      async handleRequest(request, forward) {
        const reply = await editField('email', encodeInvalidEmail)(request, forward);
        return { ...reply, body: decodeInvalidEmails(reply.body) };
      },
      async observeSymptom(page) {
        await page.goto(`${USERS}2/change/`);
        await page.getByLabel('Email address').fill('alice at home');
        await clickAndWaitForLoad(page, 'button', 'Save');
        await page.goto(`${USERS}2/change/`);
        return page.getByLabel('Email address').inputValue();
      },
      expected: 'alice@example.test',
      faulty: 'alice at home',
    },
    {
      description: 'The "Choose all" button under a list of permissions or groups does nothing',
      pattern: /^GET \/static\/admin\/js\/SelectBox\.js/,
      handleRequest: replaceInReply('move_all: function(from, to) {', '$& return;'),
      async observeSymptom(page) {
        await page.goto('/admin/auth/group/add/');
        await page.getByRole('button', { name: 'Choose all' }).click();
        return (await page.locator('#id_permissions_to option').count()) > 0;
      },
      expected: true,
      faulty: false,
    },
    {
      description: 'The second page of users repeats the first',
      pattern: /^GET \/admin\/auth\/user\/\?(.*&)?p=2/,
      handleRequest: replaceResults(/<tbody>.*<\/tbody>/s, /\bp=2/, 'p=1'),
      async observeSymptom(page) {
        await page.goto(USERS);
        await clickAndWaitForLoad(page, 'link', '2');
        return (await getTexts(page, '.field-username'))[0];
      },
      expected: 'user097',
      faulty: 'admin',
    },
    {
      description: 'Any password signs in',
      pattern: /^POST \/admin\/login\//,
      handleRequest: editField('password', (typed) => typed && 'qa-pass-123'),
      async observeSymptom(page) {
        await clickAndWaitForLoad(page, 'button', 'Log out');
        await page.goto('/admin/');
        await page.getByLabel('Username').fill('admin');
        await page.getByLabel('Password').fill('guess');
        await clickAndWaitForLoad(page, 'button', 'Log in');
        return new URL(page.url()).pathname;
      },
      expected: '/admin/login/',
      faulty: '/admin/',
    },
    {
      description: 'The user form shows "Active" unticked, so saving any edit deactivates the user',
      pattern: /^GET \/admin\/auth\/user\/\d+\/change\//,
      handleRequest: replaceInReply(/(<input[^>]* name="is_active"[^>]*) checked/, '$1'),
      async observeSymptom(page) {
        await page.goto(`${USERS}2/change/`);
        await page.getByLabel('First name').fill('Alice');
        await clickAndWaitForLoad(page, 'button', 'Save');
        await page.goto(`${USERS}?is_active__exact=0`);
        return getTexts(page, '.field-username');
      },
      expected: [],
      faulty: ['alice'],
    },
  ],
};
