import setA from '../a/oscar.mjs';
import {
  editReply,
  clickAndWaitForLoad,
  runAndWaitForLoad,
  replaceInReply,
  replyWithServerError,
  getTexts,
} from '../kit.mjs';

/** @typedef {import('../kit.mjs').Page} Page */

const ADD_TO_CART = /\/basket\/add\/\d+\//g;

/** @param {Page} page @param {string} postcode */
async function addAddress(page, postcode) {
  await page.goto('/accounts/addresses/add/');
  await page.locator('#id_first_name').fill('Erin');
  await page.locator('#id_last_name').fill('Shaw');
  await page.locator('#id_line1').fill('1 High Street');
  await page.locator('#id_line4').fill('London');
  await page.locator('#id_postcode').fill(postcode);
  await page.locator('#id_country').selectOption('GB');
  await clickAndWaitForLoad(page, 'button', 'Save');
}

/** @type {import('../kit.mjs').FaultSet} */
export default {
  signIn: setA.signIn,
  faults: [
    {
      description: 'In a list of products, every "Add to cart" adds the first product',
      pattern: /^GET \/(catalogue\/(category\/[^?]+)?|search\/)(\?|$)/,
      handleRequest: editReply((body) => body.replace(ADD_TO_CART, body.match(ADD_TO_CART)?.[0] ?? '')),
      async observeSymptom(page) {
        await page.goto('/catalogue/?sort_by=title-asc');
        const product = page.locator('.product_pod', { hasText: 'Relativity' });
        await runAndWaitForLoad(page, () => product.getByRole('button').click());
        await page.goto('/basket/');
        return getTexts(page, '.basket-items h3');
      },
      expected: ['Relativity'],
      faulty: ['Dracula'],
    },
    {
      description: 'A search that matches nothing gives status 500',
      pattern: /^GET \/search\/\?(.*&)?q=[^&]/,
      async handleRequest(request, forward) {
        const reply = await forward(request);
        return reply.body.includes('<strong>0</strong> results')
          ? replyWithServerError(request, forward)
          : reply;
      },
      async observeSymptom(page) {
        const found = await page.goto('/search/?q=Dracula');
        const none = await page.goto('/search/?q=Ulysses');
        return [found?.status(), none?.status()];
      },
      expected: [200, 200],
      faulty: [200, 500],
    },
    {
      description:
        'The address book refuses a bad postcode or phone number without saying anything',
      pattern: /^POST \/accounts\/addresses\/(add|\d+)\/$/,
      handleRequest: replaceInReply(
        /<div class="alert alert-danger">.*?<\/div>|<span class="error-block">.*?<\/span>| aria-invalid="true"/gs,
        '',
      ),
      async observeSymptom(page) {
        await addAddress(page, '12');
        return page.locator('.alert-danger, .error-block').count();
      },
      expected: 2,
      faulty: 0,
    },
    {
      description: 'Editing an address adds a second one and keeps the old',
      pattern: /^POST \/accounts\/addresses\/\d+\/$/,
      // Oscar rejects an exact duplicate, so a rejected form is sent to the requested view
      // instead.
      async handleRequest(request, forward) {
        const added = await forward({ ...request, url: '/accounts/addresses/add/' });
        return added.status === 302 ? added : forward(request);
      },
      async observeSymptom(page) {
        await addAddress(page, 'N1 9GU');
        await clickAndWaitForLoad(page, 'link', 'Edit');
        await page.locator('#id_line1').fill('2 High Street');
        await clickAndWaitForLoad(page, 'button', 'Save');
        return page.locator('address').count();
      },
      expected: 1,
      faulty: 2,
    },
    {
      description: 'A product that is removed from a wish list is still on it',
      pattern: /^POST \/accounts\/wishlists\/\w+\/(lines|products)\/\d+\/delete\//,
      async handleRequest({ url }) {
        const location = url.replace(/(lines|products)\/\d+\/delete\/.*/, '');
        return { status: 302, headers: { location }, body: '' };
      },
      async observeSymptom(page) {
        await page.goto('/catalogue/dracula_2/');
        await clickAndWaitForLoad(page, 'button', 'Add to wish list');
        await clickAndWaitForLoad(page, 'button', 'Remove');
        await page.goto('/catalogue/dracula_2/');
        return page.getByText('Product is in').count();
      },
      expected: 0,
      faulty: 1,
    },
    {
      description: "The price at the top of a product's page is a fifth more than anywhere else",
      pattern: /^GET \/catalogue\/[\w-]+_\d+\/(\?|$)/,
      handleRequest: editReply((body) =>
        body.replace(
          /(product_main.*?class="price_color">\D*)(\d+\.\d\d)/s,
          (_, before, price) => before + (price * 1.2).toFixed(2),
        ),
      ),
      async observeSymptom(page) {
        await page.goto('/catalogue/dracula_2/');
        return getTexts(page, '.product_main .price_color');
      },
      expected: ['£6.50'],
      faulty: ['£7.80'],
    },
  ],
};
