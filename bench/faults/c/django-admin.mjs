import setA from '../a/django-admin.mjs';
import {
  editField,
  clickAndWaitForLoad,
  replaceInReply,
  replyWithServerError,
  getTexts,
} from '../kit.mjs';

const USERS = '/admin/auth/user/';

/** @param {string} time */
const subtractHour = (time) =>
  time.replace(/^\d\d?(?=:)/, (hour) => String((Number(hour) + 23) % 24).padStart(2, '0'));

/** @type {import('../kit.mjs').FaultSet} */
export default {
  signIn: setA.signIn,
  faults: [
    {
      description: '"No, take me back" on the confirmation of a delete deletes all the same',
      pattern: /^GET \/static\/admin\/js\/cancel\.js/,
      handleRequest: replaceInReply(
        'window.history.back();',
        "event.target.closest('form').submit();",
      ),
      async observeSymptom(page) {
        await page.goto(`${USERS}2/change/`);
        await clickAndWaitForLoad(page, 'link', 'Delete');
        await clickAndWaitForLoad(page, 'link', 'No, take me back');
        await page.goto(`${USERS}?q=alice`);
        return getTexts(page, '.field-username');
      },
      expected: ['alice'],
      faulty: [],
    },
    {
      description: 'Each save of a user moves the time of "Date joined" back by an hour',
      pattern: /^POST \/admin\/auth\/user\/\d+\/change\//,
      handleRequest: editField('date_joined_1', subtractHour),
      async observeSymptom(page) {
        await page.goto(`${USERS}2/change/`);
        const time = page.locator('#id_date_joined_1');
        await time.fill('12:30:00');
        await clickAndWaitForLoad(page, 'button', 'Save and continue editing');
        return time.inputValue();
      },
      expected: '12:30:00',
      faulty: '11:30:00',
    },
    {
      description: 'Giving a group a name that is taken gives status 500',
      pattern: /^POST \/admin\/auth\/group\//,
      async handleRequest(request, forward) {
        const reply = await forward(request);
        return reply.body.includes('already exists')
          ? replyWithServerError(request, forward)
          : reply;
      },
      async observeSymptom(page) {
        await page.goto('/admin/auth/group/add/');
        await page.locator('#id_name').fill('Editors');
        await clickAndWaitForLoad(page, 'button', 'Save');
        return getTexts(page, 'h1');
      },
      expected: ['Add group'],
      faulty: ['Server Error (500)'],
    },
    {
      description: 'A search for users ignores the filter that is shown as chosen',
      pattern: /^GET \/admin\/auth\/user\/\?(?=(.*&)?q=[^&])(?=.*__exact=)/,
      async handleRequest(request, forward) {
        const reply = await forward(request);
        const url = request.url.replace(/\w+__exact=\w*&?/g, '');
        const unfiltered = (await forward({ ...request, url })).body;
        // The rows and both counts come from the one query, so they agree with each other.
        for (const part of [/<form id="changelist-form".*?<\/form>/s, /\d+ results?(?= \()/]) {
          reply.body = reply.body.replace(
            part,
            (original) => unfiltered.match(part)?.[0] ?? original,
          );
        }
        return reply;
      },
      async observeSymptom(page) {
        await page.goto(USERS);
        await clickAndWaitForLoad(page, 'link', 'Yes');
        await page.locator('#searchbar').fill('alice');
        await clickAndWaitForLoad(page, 'button', 'Search');
        return getTexts(page, '.field-username');
      },
      expected: [],
      faulty: ['alice'],
    },
    {
      description: "Changing one's password accepts a wrong old password",
      pattern: /^POST \/admin\/password_change\//,
      handleRequest: editField('old_password', (typed) => typed && 'qa-pass-123'),
      async observeSymptom(page) {
        await clickAndWaitForLoad(page, 'link', 'Change password');
        await page.locator('#id_old_password').fill('guess');
        await page.locator('#id_new_password1').fill('green-kettle-42');
        await page.locator('#id_new_password2').fill('green-kettle-42');
        await clickAndWaitForLoad(page, 'button', 'Change my password');
        return new URL(page.url()).pathname;
      },
      expected: '/admin/password_change/',
      faulty: '/admin/password_change/done/',
    },
  ],
};
