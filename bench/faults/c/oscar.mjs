import setA from '../a/oscar.mjs';
import { addToCart } from '../b/oscar.mjs';
import {
  editField,
  editReply,
  clickAndWaitForLoad,
  runAndWaitForLoad,
  replaceInReply,
  getTexts,
} from '../kit.mjs';

/** @typedef {import('../kit.mjs').Page} Page */

const COUNT_AND_PRODUCTS = /<strong>\d+<\/strong> result|<ol class="row.*?<\/ol>/gs;

/** @param {string} card */
const getPriceText = (card) => card.match(/price_color\D*([\d.]+)/)?.[1] ?? '';

/** @type {import('../kit.mjs').FaultSet} */
export default {
  signIn: setA.signIn,
  faults: [
    {
      description: 'The category "Science" lists the books of "Fiction"',
      pattern: /^GET \/catalogue\/category\/books\/science_3\//,
      async handleRequest(request, forward) {
        const reply = await forward(request);
        const url = request.url.replace('science_3', 'fiction_2');
        const parts = (await forward({ ...request, url })).body.match(COUNT_AND_PRODUCTS);
        const body = reply.body.replace(
          COUNT_AND_PRODUCTS,
          (original) => parts?.shift() ?? original,
        );
        return { ...reply, body };
      },
      async observeSymptom(page) {
        await page.goto('/catalogue/');
        await clickAndWaitForLoad(page, 'link', 'Science');
        return (await getTexts(page, 'article h3')).includes('Dracula');
      },
      expected: false,
      faulty: true,
    },
    {
      description: '"Remove" on any line of the cart removes the first line',
      pattern: /^GET \/static\/oscar\/js\/oscar\/ui\.js/,
      handleRequest: replaceInReply(
        "o.basket.checkAndSubmit($(this), 'form', 'DELETE');",
        "o.basket.checkAndSubmit($('#basket_formset a[data-id]'), 'form', 'DELETE');",
      ),
      async observeSymptom(page) {
        await addToCart(page, 'moby-dick_1');
        await addToCart(page, 'dracula_2');
        await page.goto('/basket/');
        await page.getByRole('link', { name: 'Remove' }).last().click();
        await page.locator('.basket-items').nth(1).waitFor({ state: 'detached' });
        return getTexts(page, '.basket-items h3');
      },
      expected: ['Moby Dick'],
      faulty: ['Dracula'],
    },
    {
      description: 'A review is accepted without the body that its form marks as required',
      pattern: /^(GET|POST) \/catalogue\/[^/]+\/reviews\/add\//,
      async handleRequest(request, forward) {
        // Oscar would reject an empty body, so an invisible one is stored.
        const reply = await editField('body', (body) => body.trim() || '\u200b')(request, forward);
        const body = reply.body.replace(/(?<=<textarea name="body"[^>]*) required/, '');
        return { ...reply, body };
      },
      async observeSymptom(page) {
        await page.goto('/catalogue/dracula_2/reviews/add/');
        await page.locator('#id_title').fill('Gripping');
        await page.locator('#add_review_form .star-rating i').last().click();
        if (await page.locator('#id_body:invalid').count()) return 'refused';
        await clickAndWaitForLoad(page, 'button', 'Save review');
        return (await page.getByText('Thank you for reviewing').count()) ? 'saved' : 'refused';
      },
      expected: 'refused',
      faulty: 'saved',
    },
    {
      description: 'The link "I\'ve forgotten my password" leads to a missing page',
      pattern: /^(GET|POST) \/accounts\/login\//,
      handleRequest: replaceInReply('href="/password-reset/"', 'href="/accounts/password-reset/"'),
      async observeSymptom(page) {
        await clickAndWaitForLoad(page, 'link', 'Logout');
        await page.goto('/accounts/login/');
        await clickAndWaitForLoad(page, 'link', "I've forgotten my password");
        return (await page.title()).includes('Page not found');
      },
      expected: false,
      faulty: true,
    },
    {
      description: '"Price low to high" orders the prices as text, so 12.00 comes before 5.25',
      pattern: /^GET \S+sort_by=price-asc/,
      handleRequest: editReply((body) =>
        body.replace(/(?<=<ol class="row[^>]*>).*?(?=<\/ol>)/s, (list) =>
          list
            .split(/(?=<li class="col-)/)
            .sort((one, other) => getPriceText(one).localeCompare(getPriceText(other)))
            .join(''),
        ),
      ),
      async observeSymptom(page) {
        await page.goto('/catalogue/');
        await runAndWaitForLoad(page, () =>
          page.getByLabel('Sort by').selectOption('Price low to high'),
        );
        return getTexts(page, 'article .price_color');
      },
      expected: ['£5.25', '£6.50', '£8.99', '£12.00', '£15.75'],
      faulty: ['£12.00', '£15.75', '£5.25', '£6.50', '£8.99'],
    },
  ],
};
