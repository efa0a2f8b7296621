import setA from '../a/django-admin.mjs';
import { editReply, clickAndWaitForLoad, replaceInReply, getTexts } from '../kit.mjs';

const USERS = '/admin/auth/user/';

/**
 * @param {(form: URLSearchParams) => void} edit
 * @returns {import('../kit.mjs').RequestHandler}
 */
function editForm(edit) {
  return (request, forward) => {
    const form = new URLSearchParams(request.body);
    edit(form);
    return forward({ ...request, body: form.toString() });
  };
}

/** @type {import('../kit.mjs').FaultSet} */
export default {
  signIn: setA.signIn,
  faults: [
    {
      description: 'The groups chosen for a user are reported as saved, and are not',
      pattern: /^POST \/admin\/auth\/user\/\d+\/change\//,
      handleRequest: editForm((form) => form.delete('groups')),
      async observeSymptom(page) {
        await page.goto(`${USERS}2/change/`);
        await page.locator('#id_groups_from').getByText('Editors').dblclick();
        await clickAndWaitForLoad(page, 'button', 'Save and continue editing');
        return page.locator('#id_groups_to option').allTextContents();
      },
      expected: ['Editors'],
      faulty: [],
    },
    {
      description: 'The form for a new user refuses a bad name or password without saying anything',
      pattern: /^POST \/admin\/auth\/user\/add\//,
      handleRequest: replaceInReply(
        /<p class="errornote">.*?<\/p>|<ul class="errorlist.*?<\/ul>| errors(?=[ "])| aria-invalid="true"|(?<=<title>)Error: /gs,
        '',
      ),
      async observeSymptom(page) {
        await page.goto(`${USERS}add/`);
        await page.locator('#id_username').fill('dave');
        await page.locator('#id_password1').fill('short');
        await page.locator('#id_password2').fill('short');
        await clickAndWaitForLoad(page, 'button', 'Save');
        return page.locator('.errornote, .errorlist').count();
      },
      expected: 2,
      faulty: 0,
    },
    {
      description: 'Deleting several selected users deletes the first of them only',
      pattern: /^POST \/admin\/auth\/user\/(\?|$)/,
      handleRequest: editForm((form) => {
        const first = form.get('_selected_action');
        if (first && form.has('post')) form.set('_selected_action', first);
      }),
      async observeSymptom(page) {
        await page.goto(`${USERS}?q=user00`);
        for (const row of [0, 1, 2]) await page.locator('.action-select').nth(row).check();
        await page.locator('[name=action]').selectOption('delete_selected');
        await clickAndWaitForLoad(page, 'button', 'Go');
        await clickAndWaitForLoad(page, 'button', 'Yes, I’m sure');
        return (await getTexts(page, '.field-username'))[0];
      },
      expected: 'user004',
      faulty: 'user002',
    },
    {
      description: '"Save and add another" goes back to the list instead of to an empty form',
      pattern: /^POST \/admin\/auth\/\w+\/(add|\d+\/change)\//,
      async handleRequest(request, forward) {
        const reply = await forward(request);
        const { location } = reply.headers;
        if (!location || !new URLSearchParams(request.body).has('_addanother')) return reply;
        const headers = { ...reply.headers, location: location.replace(/add\/.*/, '') };
        return { ...reply, headers };
      },
      async observeSymptom(page) {
        await page.goto('/admin/auth/group/add/');
        await page.locator('#id_name').fill('Sales');
        await clickAndWaitForLoad(page, 'button', 'Save and add another');
        return getTexts(page, '#content h1');
      },
      expected: ['Add group'],
      faulty: ['Select group to change'],
    },
    {
      description: "A change of one's password is reported as done, and only the old one signs in",
      pattern: /^POST \/admin\/password_change\/$/,
      // Django checks and makes the change, which is then undone in the session that it renewed.
      async handleRequest(request, forward) {
        const reply = await forward(request);
        const session = reply.headers['set-cookie']?.join().match(/sessionid=\w+/)?.[0];
        if (reply.status !== 302 || !session) return reply;
        const cookie = request.headers.cookie?.replace(/sessionid=\w+/, session);
        const undo = editForm((form) => {
          const old = form.get('old_password') ?? '';
          form.set('old_password', form.get('new_password1') ?? '');
          form.set('new_password1', old);
          form.set('new_password2', old);
        });
        return undo({ ...request, headers: { ...request.headers, cookie } }, forward);
      },
      async observeSymptom(page) {
        await page.goto('/admin/password_change/');
        await page.locator('#id_old_password').fill('qa-pass-123');
        await page.locator('#id_new_password1').fill('tall-green-kettle');
        await page.locator('#id_new_password2').fill('tall-green-kettle');
        await clickAndWaitForLoad(page, 'button', 'Change my password');
        const said = await getTexts(page, '#content h1');
        await clickAndWaitForLoad(page, 'button', 'Log out');
        await setA.signIn?.(page);
        return [...said, await page.getByRole('button', { name: 'Log out' }).isVisible()];
      },
      expected: ['Password change successful', false],
      faulty: ['Password change successful', true],
    },
    {
      description: 'The total under the list of users counts the rows of that page only',
      pattern: /^GET \/admin\/auth\/user\/(\?|$)/,
      handleRequest: editReply((body) => {
        const rows = body.match(/class="action-select"/g)?.length ?? 0;
        return body.replace(/(class="paginator".*?)\d+(?= users)/s, `$1${rows}`);
      }),
      async observeSymptom(page) {
        await page.goto(USERS);
        return (await page.locator('.paginator').innerText()).match(/\d+ users/)?.[0];
      },
      expected: '124 users',
      faulty: '100 users',
    },
  ],
};
