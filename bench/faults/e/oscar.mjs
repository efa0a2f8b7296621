import {
  clickAndWaitForLoad,
  runAndWaitForLoad,
  replaceInReply,
  replyWithServerError,
  getTexts,
  replaceResults,
} from '../kit.mjs';

/** @typedef {import('../kit.mjs').Page} Page */

/** @param {Page} page */
async function addMobyDick(page) {
  await page.goto('/catalogue/moby-dick_1/');
  await clickAndWaitForLoad(page, 'button', 'Add to cart');
}

/** @param {Page} page */
async function fillAddress(page) {
  const fields = {
    first_name: 'Erin',
    last_name: 'Hale',
    line1: '1 High Street',
    line4: 'London',
    postcode: 'N1 9GU',
  };
  for (const [name, value] of Object.entries(fields)) await page.locator(`#id_${name}`).fill(value);
  await page.locator('#id_country').selectOption('GB');
}

/** @type {import('../kit.mjs').FaultSet} */
export default {
  async signIn(page) {
    await page.goto('/accounts/login/');
    await page.locator('#id_login-username').fill('customer@example.test');
    await page.locator('#id_login-password').fill('qa-pass-123');
    await clickAndWaitForLoad(page, 'button', 'Log In');
  },
  faults: [
    {
      description: 'The total of a line in the basket ignores its quantity',
      pattern: /^(GET|POST) \/basket\/(\?|$)/,
      // The pattern matches both the page and the JSON that carries the page's new contents.
      handleRequest: replaceInReply(
        /(>Price:<\/span>)([^<]+)(.*?>Total:<\/span>)[^<]+/gs,
        '$1$2$3$2',
      ),
      async observeSymptom(page) {
        await addMobyDick(page);
        await page.goto('/basket/');
        await page.locator('#id_form-0-quantity').fill('2');
        await page.getByRole('button', { name: 'Update' }).click();
        await page.locator('#basket_totals').getByText('£17.98').first().waitFor();
        return getTexts(page, '.basket-items .price_color');
      },
      expected: ['£8.99', '£17.98'],
      faulty: ['£8.99', '£8.99'],
    },
    {
      description: 'Sorting by "Price low to high" puts the dearest first',
      pattern: /^GET \S+sort_by=price-asc/,
      handleRequest: replaceResults(/<ol class="row.*?<\/ol>/s, 'price-asc', 'price-desc'),
      async observeSymptom(page) {
        await page.goto('/search/?q=copy');
        await runAndWaitForLoad(page, () => page.locator('#id_sort_by').selectOption('price-asc'));
        return (await getTexts(page, '.product_pod h3'))[0];
      },
      expected: 'Emma',
      faulty: 'Relativity',
    },
    {
      description: 'Editing an address adds a second one and leaves the first as it was',
      pattern: /^GET \/accounts\/addresses\/\d+\/$/,
      handleRequest: replaceInReply(
        /<form(?=\s+class="" method="post")/,
        '<form action="/accounts/addresses/add/"',
      ),
      async observeSymptom(page) {
        await page.goto('/accounts/addresses/add/');
        await fillAddress(page);
        await clickAndWaitForLoad(page, 'button', 'Save');
        await clickAndWaitForLoad(page, 'link', 'Edit');
        await page.locator('#id_line1').fill('2 High Street');
        await clickAndWaitForLoad(page, 'button', 'Save');
        return page.locator('address').count();
      },
      expected: 1,
      faulty: 2,
    },
    {
      description: 'Opening an order from the order history ends in a server error',
      pattern: /^GET \/accounts\/orders\/\d+\/$/,
      handleRequest: replyWithServerError,
      async observeSymptom(page) {
        await addMobyDick(page);
        await page.goto('/checkout/');
        await fillAddress(page);
        await clickAndWaitForLoad(page, 'button', 'Continue');
        await clickAndWaitForLoad(page, 'link', 'Continue');
        await clickAndWaitForLoad(page, 'button', 'Place order');
        await page.goto('/accounts/orders/');
        await runAndWaitForLoad(page, () => page.getByRole('link', { name: /^\d{6}$/ }).click());
        return (await getTexts(page, 'h1'))[0].replace(/ #\d+/, '');
      },
      expected: 'Order',
      faulty: 'Server Error (500)',
    },
    {
      description:
        "The message that confirms an addition to the basket has a placeholder for the product's name",
      pattern: /^GET \/(catalogue|search|basket)\//,
      handleRequest: replaceInReply(
        /(?<=<strong>)[^<]+(?=<\/strong> has been added to your )/g,
        '%(title)s',
      ),
      async observeSymptom(page) {
        await addMobyDick(page);
        return (await getTexts(page, '#messages strong'))[0];
      },
      expected: 'Moby Dick',
      faulty: '%(title)s',
    },
  ],
};
