import {
  editField,
  replyWith,
  clickAndWaitForLoad,
  runAndWaitForLoad,
  replaceInReply,
  replyWithServerError,
  getTexts,
  replaceResults,
} from '../kit.mjs';

/** @param {import('../kit.mjs').Page} page @param {string} password */
async function logIn(page, password) {
  await page.goto('/accounts/login/');
  await page.locator('#id_login-username').fill('customer@example.test');
  await page.locator('#id_login-password').fill(password);
  await clickAndWaitForLoad(page, 'button', 'Log In');
}

/** @type {import('../kit.mjs').FaultSet} */
export default {
  signIn: (page) => logIn(page, 'qa-pass-123'),
  faults: [
    {
      description: "A cart line's total is the price of one, whatever the quantity",
      pattern: /^(GET|POST) \/basket\/(\?|$)/,
      // The pound sign is bytes in a page and an escape in JSON, so only the digits are matched.
      handleRequest: replaceInReply(
        /(>Price:<\/span>.*?(\d+\.\d\d).*?>Total:<\/span>.*?)[\d,]+\.\d\d/gs,
        '$1$2',
      ),
      async observeSymptom(page) {
        await page.goto('/catalogue/moby-dick_1/');
        await clickAndWaitForLoad(page, 'button', 'Add to cart');
        await clickAndWaitForLoad(page, 'button', 'Add to cart');
        await page.goto('/basket/');
        return getTexts(page, '.basket-items .price_color');
      },
      expected: ['£8.99', '£17.98'],
      faulty: ['£8.99', '£8.99'],
    },
    {
      description: 'Product thumbnails are missing',
      pattern: /^GET \/media\/cache\//,
      handleRequest: replyWith(404, '<h1>Not Found</h1>'),
      async observeSymptom(page) {
        await page.goto('/catalogue/');
        const image = page.getByRole('img', { name: 'Dracula' });
        return image.evaluate((/** @type {HTMLImageElement} */ image) => image.naturalWidth > 0);
      },
      expected: true,
      faulty: false,
    },
    {
      description: '"Title A to Z" sorts from Z to A',
      pattern: /^GET \S+sort_by=title-asc/,
      handleRequest: replaceResults(/<ol class="row.*?<\/ol>/s, 'title-asc', 'title-desc'),
      async observeSymptom(page) {
        await page.goto('/catalogue/');
        await runAndWaitForLoad(page, () =>
          page.getByLabel('Sort by').selectOption('Title A to Z'),
        );
        return (await getTexts(page, 'article h3'))[0];
      },
      expected: 'Dracula',
      faulty: 'Relativity',
    },
    {
      description: "The address book loses an address's second line",
      pattern: /^POST \/accounts\/addresses\//,
      handleRequest: editField('line2', () => ''),
      async observeSymptom(page) {
        await page.goto('/accounts/addresses/add/');
        const address = {
          'First name': 'Test',
          'Last name': 'Customer',
          'First line': '1 High Street',
          'Second line': 'Flat 4',
          City: 'London',
          'Post/Zip-code': 'N1 9GU',
        };
        for (const [label, value] of Object.entries(address)) {
          await page.getByLabel(label).fill(value);
        }
        await page.getByLabel('Country').selectOption('United Kingdom');
        await clickAndWaitForLoad(page, 'button', 'Save');
        return (await page.locator('address').innerText()).includes('Flat 4');
      },
      expected: true,
      faulty: false,
    },
    {
      description: 'A refused sign-in gives status 500',
      pattern: /^POST \/accounts\/login\//,
      async handleRequest(request, forward) {
        const reply = await forward(request);
        const refused = reply.status === 200 && request.body.includes('login_submit');
        return refused ? replyWithServerError(request, forward) : reply;
      },
      async observeSymptom(page) {
        await page.context().clearCookies();
        await logIn(page, 'guess');
        return page.getByText('Server Error').isVisible();
      },
      expected: false,
      faulty: true,
    },
    {
      description: 'Logging out leaves the session alive',
      pattern: /^\S+ \/accounts\/logout\//,
      handleRequest: async () => ({ status: 302, headers: { location: '/catalogue/' }, body: '' }),
      async observeSymptom(page) {
        await clickAndWaitForLoad(page, 'link', 'Logout');
        await page.goto('/accounts/profile/');
        return new URL(page.url()).pathname;
      },
      expected: '/accounts/login/',
      faulty: '/accounts/profile/',
    },
  ],
};
