import setA from '../a/oscar.mjs';
import {
  editField,
  editReply,
  clickAndWaitForLoad,
  replyWithServerError,
  getTexts,
} from '../kit.mjs';

/** @typedef {import('../kit.mjs').Page} Page */

// The pound sign is bytes in a page and an escape in JSON, so only the digits are matched.
const LINE_TOTAL = />Total:<\/span>.*?([\d,]+\.\d\d)/s;
const CART_TOTALS =
  /((?:<th class=\\?"total\\?">|<h3>)(?:Cart|Basket|Order) total<.*?)[\d,]+\.\d\d/gs;

const UNKNOWN_WORD = 'zzqxj';

/** @param {Page} page @param {string} product */
export async function addToCart(page, product) {
  await page.goto(`/catalogue/${product}/`);
  await clickAndWaitForLoad(page, 'button', 'Add to cart');
}

/** @type {import('../kit.mjs').FaultSet} */
export default {
  signIn: setA.signIn,
  faults: [
    {
      description: "The cart's totals count its first line only",
      pattern: /^(GET|POST) \/basket\/(\?|$)/,
      handleRequest: editReply((body) => {
        const firstLine = body.match(LINE_TOTAL)?.[1];
        return firstLine ? body.replace(CART_TOTALS, (_, label) => label + firstLine) : body;
      }),
      async observeSymptom(page) {
        await addToCart(page, 'moby-dick_1');
        await addToCart(page, 'dracula_2');
        await page.goto('/basket/');
        return getTexts(page, '#basket_totals .total.text-right');
      },
      expected: ['£15.49', '£0.00', '£15.49'],
      faulty: ['£8.99', '£0.00', '£8.99'],
    },
    {
      description: 'Adding a product to a wish list gives status 500',
      pattern: /^\S+ \/accounts\/wishlists\/(\w+\/)?add\//,
      handleRequest: replyWithServerError,
      async observeSymptom(page) {
        await page.goto('/catalogue/dracula_2/');
        await clickAndWaitForLoad(page, 'button', 'Add to wish list');
        return page.getByText('Server Error').isVisible();
      },
      expected: false,
      faulty: true,
    },
    {
      description: 'Quotes and ampersands in the last name of a profile come back as HTML entities',
      pattern: /^POST \/accounts\/profile\/edit\//,
      handleRequest: editField('last_name', (name) =>
        name.replace(/[&<>"']/g, (special) => `&#${special.charCodeAt(0)};`),
      ),
      async observeSymptom(page) {
        await page.goto('/accounts/profile/edit/');
        await page.getByLabel('Last name').fill("O'Brien");
        await clickAndWaitForLoad(page, 'button', 'Save');
        await page.goto('/accounts/profile/edit/');
        return page.getByLabel('Last name').inputValue();
      },
      expected: "O'Brien",
      faulty: 'O&#39;Brien',
    },
    {
      description: 'Registration accepts a password confirmation that does not match',
      pattern: /^POST \/accounts\/(login|register)\//,
      handleRequest(request, forward) {
        const prefix = request.url.includes('/login/') ? 'registration-' : '';
        const password = new URLSearchParams(request.body).get(`${prefix}password1`) ?? '';
        return editField(`${prefix}password2`, () => password)(request, forward);
      },
      async observeSymptom(page) {
        await clickAndWaitForLoad(page, 'link', 'Logout');
        await page.goto('/accounts/login/');
        await page.locator('#id_registration-email').fill('erin@example.test');
        await page.locator('#id_registration-password1').fill('green-kettle-42');
        await page.locator('#id_registration-password2').fill('something-else');
        await clickAndWaitForLoad(page, 'button', 'Register');
        return page.getByText('Thanks for registering').isVisible();
      },
      expected: false,
      faulty: true,
    },
    {
      description: 'A search with a capital letter in it finds nothing',
      pattern: /^GET \/search\/\?/,
      async handleRequest(request, forward) {
        const query = new URLSearchParams(request.url.split('?')[1]).get('q') ?? '';
        if (query === query.toLowerCase()) return forward(request);
        // A search term that matches no product empties the results, and is then removed from the
        // HTML.
        const url = request.url.replace(/\bq=[^&]*/, `$&+${UNKNOWN_WORD}`);
        const reply = await forward({ ...request, url });
        return { ...reply, body: reply.body.replace(new RegExp(`[ +]${UNKNOWN_WORD}`, 'g'), '') };
      },
      async observeSymptom(page) {
        await page.goto('/catalogue/');
        await page.locator('[name=q]:visible').first().fill('Dracula');
        await clickAndWaitForLoad(page, 'button', 'Search');
        return getTexts(page, 'article h3');
      },
      expected: ['Dracula'],
      faulty: [],
    },
  ],
};
