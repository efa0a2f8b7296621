import {
  editField,
  clickAndWaitForLoad,
  replaceInReply,
  replyWithServerError,
  getTexts,
  replaceResults,
} from '../kit.mjs';

const USERS = '/admin/auth/user/';
const ROWS = /<tbody>.*<\/tbody>/s;

/** @param {import('../kit.mjs').Page} page */
const getFirstUser = async (page) => (await getTexts(page, '.field-username'))[0];

/** @type {import('../kit.mjs').FaultSet} */
export default {
  async signIn(page) {
    await page.goto('/admin/');
    await page.getByLabel('Username').fill('admin');
    await page.getByLabel('Password').fill('qa-pass-123');
    await clickAndWaitForLoad(page, 'button', 'Log in');
  },
  faults: [
    {
      description: 'Filtering users by staff status "Yes" lists those who are not staff',
      pattern: /^GET \/admin\/auth\/user\/\?.*is_staff__exact=1/,
      handleRequest: replaceResults(ROWS, 'is_staff__exact=1', 'is_staff__exact=0'),
      async observeSymptom(page) {
        await page.goto(USERS);
        await clickAndWaitForLoad(page, 'link', 'Yes');
        return getFirstUser(page);
      },
      expected: 'admin',
      faulty: 'alice',
    },
    {
      description: 'A column marked as descending is sorted ascending',
      pattern: /^GET \/admin\/auth\/user\/\?.*\bo=-/,
      handleRequest: replaceResults(ROWS, /\bo=-/, 'o='),
      async observeSymptom(page) {
        await page.goto(USERS);
        await clickAndWaitForLoad(page, 'link', 'Username');
        return getFirstUser(page);
      },
      expected: 'user120',
      faulty: 'admin',
    },
    {
      description: "A user's last name is reported as saved, and is not",
      pattern: /^POST \/admin\/auth\/user\/\d+\/change\//,
      handleRequest: editField('last_name', () => ''),
      async observeSymptom(page) {
        await page.goto(`${USERS}2/change/`);
        await page.getByLabel('Last name').fill('Tester');
        await clickAndWaitForLoad(page, 'button', 'Save and continue editing');
        return page.getByLabel('Last name').inputValue();
      },
      expected: 'Tester',
      faulty: '',
    },
    {
      description: "A record's history gives status 500",
      pattern: /^GET \S+\/history\//,
      handleRequest: replyWithServerError,
      async observeSymptom(page) {
        await page.goto(`${USERS}2/change/`);
        await clickAndWaitForLoad(page, 'link', 'History');
        return getTexts(page, 'h1');
      },
      expected: ['Change history: alice'],
      faulty: ['Server Error (500)'],
    },
    {
      description: 'The group form refuses a bad name without saying anything',
      pattern: /^POST \/admin\/auth\/group\//,
      handleRequest: replaceInReply(
        /<p class="errornote">.*?<\/p>|<ul class="errorlist.*?<\/ul>| errors(?=[ "])| aria-invalid="true"|(?<=<title>)Error: /gs,
        '',
      ),
      async observeSymptom(page) {
        await page.goto('/admin/auth/group/add/');
        await clickAndWaitForLoad(page, 'button', 'Save');
        return getTexts(page, '.errorlist');
      },
      expected: ['This field is required.'],
      faulty: [],
    },
  ],
};
