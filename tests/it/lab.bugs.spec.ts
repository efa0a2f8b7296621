// Run by tests/it/lab.rs, which serves a lab for each bug. Each check states the correct behaviour.
import { expect, test, type Page } from '@playwright/test';

const labs: { clean: string; redesign: string; bugs: Record<string, string> } = JSON.parse(
  process.env.LABS ?? '',
);

test.use({ launchOptions: { executablePath: process.env.QA_BROWSER } });

/** The result of a check: a function that reads the actual value, and the expected value. */
type Expectation = [read: () => Promise<unknown>, expected: unknown];

// Names allow for the redesign's wording.
const clickButton = (page: Page, name: RegExp | string) =>
  page.getByRole('button', { name }).click();
const getListItems = (page: Page, name: string) =>
  page.getByRole('list', { name }).getByRole('listitem');
const buildNamesReader = (page: Page, list: string) => () =>
  getListItems(page, list).getByRole('heading').allInnerTexts();
const buildAlertsReader = (page: Page) => () => page.getByRole('alert').allInnerTexts();
const buildVisibilityReader = (page: Page, text: string) => () => page.getByText(text).isVisible();
const buildTotalReader = (page: Page) => () => page.getByText('Total:').innerText();
const buildColumnReader = (page: Page, nth: number) => () =>
  page.locator(`tbody td:nth-child(${nth})`).allInnerTexts();
const getAddressCard = (page: Page, label: string) =>
  getListItems(page, 'Address book').filter({ hasText: label });
const buildDetailsReader = (page: Page, label: string) => () =>
  getAddressCard(page, label).getByRole('definition').allInnerTexts();
const sortBy = (page: Page, label: string) =>
  page.getByLabel(/(Sort|Order) by/).selectOption(label);

async function submitSignIn(page: Page, password: string) {
  await page.goto('/');
  await fillFields(page, { Email: 'demo@local.test', Password: password });
  await runAndWaitForResponse(page, () => clickButton(page, /(Sign|Log) in/));
}

async function openSignedIn(page: Page, path: string) {
  await page.request.post('/api/login', {
    data: { email: 'demo@local.test', password: 'demo123' },
  });
  await page.goto(path);
  await page.getByText('Signed in as').waitFor();
}

async function fillFields(page: Page, values: Record<string, string>) {
  for (const [label, value] of Object.entries(values)) {
    await page.getByLabel(label).and(page.locator('input:visible, textarea')).fill(value);
  }
}

/** Runs `action`, and waits for an API response. */
async function runAndWaitForResponse(page: Page, action: () => Promise<unknown>) {
  await Promise.all([page.waitForResponse(/\/api\//), action()]);
}

async function addWebcamToCart(page: Page, quantity = '1') {
  await openSignedIn(page, '/');
  await getListItems(page, 'Products').filter({ hasText: 'Webcam' }).getByRole('button').click();
  await page.getByLabel('Quantity').fill(quantity);
  await page.getByLabel('Quantity').blur();
}

const DELIVERY = { ' name': 'Test', City: 'Testville', Address: '1 Road' };

async function checkOut(page: Page, delivery: Record<string, string>) {
  await addWebcamToCart(page);
  await clickButton(page, /to checkout/);
  await fillFields(page, delivery);
}

async function addAddress(page: Page, values: Record<string, string>) {
  await openSignedIn(page, '/addresses');
  await clickButton(page, /^Add/);
  await fillFields(page, {
    Label: 'Cabin',
    Street: '1 Road',
    Postcode: '12345',
    City: 'Ely',
    ...values,
  });
  await runAndWaitForResponse(page, () => clickButton(page, /Save/));
}

async function startEdit(page: Page, label: string, values: Record<string, string>) {
  await openSignedIn(page, '/addresses');
  await getAddressCard(page, label).getByRole('button', { name: 'Edit' }).click();
  await fillFields(page, values);
}

async function editAddress(page: Page, label: string, values: Record<string, string>) {
  await startEdit(page, label, values);
  await runAndWaitForResponse(page, () => clickButton(page, /Save/));
}

const buildRejectionCheck =
  (values: Record<string, string>, message: string) =>
  async (page: Page): Promise<Expectation> => {
    await addAddress(page, values);
    return [buildAlertsReader(page), [message]];
  };

const buildPersistenceCheck =
  (label: string, value: string) =>
  async (page: Page): Promise<Expectation> => {
    await addAddress(page, { [label]: value });
    await openSignedIn(page, '/addresses');
    return [buildDetailsReader(page, 'Cabin'), ['1 Road', '12345', 'Ely', value]];
  };

async function checkDeletesOnlyHome(page: Page): Promise<Expectation> {
  await openSignedIn(page, '/addresses');
  page.once('dialog', (dialog) => dialog.accept());
  await getAddressCard(page, 'Home').getByRole('button', { name: 'Delete' }).click();
  await page.getByText('Address deleted.').waitFor();
  await openSignedIn(page, '/addresses');
  return [buildNamesReader(page, 'Address book'), ['Office', 'Workshop']];
}

async function checkRejectsWrongPassword(page: Page): Promise<Expectation> {
  await submitSignIn(page, 'guess');
  return [buildAlertsReader(page), ['Wrong email or password.']];
}

const CHECKS: Record<string, (page: Page) => Promise<Expectation>> = {
  async 'sort-by-name-throws'(page) {
    await openSignedIn(page, '/');
    await sortBy(page, 'Name: A to Z');
    return [async () => (await page.pageErrors()).length, 0];
  },
  async 'cancelled-order-crashes'(page) {
    await openSignedIn(page, '/orders/996');
    return [buildVisibilityReader(page, 'Cancelled'), true];
  },
  async 'returns-link-broken'(page) {
    await openSignedIn(page, '/help');
    await page.getByRole('link', { name: 'returns policy' }).click();
    return [buildVisibilityReader(page, 'need give no reason'), true];
  },
  async 'help-image-broken'(page) {
    await openSignedIn(page, '/help');
    const imageLocator = page.getByRole('img');
    return [() => imageLocator.evaluate((image: HTMLImageElement) => image.naturalWidth > 0), true];
  },
  'delete-fails-unnoticed': checkDeletesOnlyHome,
  async 'empty-search-spins-forever'(page) {
    await openSignedIn(page, '/orders');
    await runAndWaitForResponse(page, () => page.getByRole('searchbox').fill('Atlantis'));
    return [buildVisibilityReader(page, 'Loading'), false];
  },
  async 'remove-does-nothing'(page) {
    await addWebcamToCart(page);
    await clickButton(page, /Remove/);
    return [buildNamesReader(page, 'Cart'), []];
  },
  async 'blank-quantity-shows-nan'(page) {
    await addWebcamToCart(page, '');
    return [buildTotalReader(page), 'Total: 59 EUR'];
  },
  async 'confirmation-shows-undefined'(page) {
    await checkOut(page, DELIVERY);
    await runAndWaitForResponse(page, () => clickButton(page, /Place/));
    return [buildVisibilityReader(page, 'on its way to Testville.'), true];
  },

  async 'checkout-validates-only-name'(page) {
    await checkOut(page, { ' name': 'Test' });
    await clickButton(page, /Place/);
    return [buildAlertsReader(page), ['Please fill in every field.']];
  },
  async 'empty-cart-checks-out'(page) {
    await openSignedIn(page, '/');
    await clickButton(page, /to checkout/);
    return [buildVisibilityReader(page, 'Delivery details'), false];
  },
  async 'cart-accepts-negative-quantity'(page) {
    await addWebcamToCart(page, '-2');
    return [buildTotalReader(page), 'Total: 59 EUR'];
  },
  'address-accepts-bad-email': buildRejectionCheck(
    { 'Contact email': 'nobody' },
    'Please enter a valid email address.',
  ),
  'floor-has-no-upper-limit': buildRejectionCheck(
    { Floor: '51' },
    'The floor must be a whole number from 0 to 50.',
  ),
  async 'edit-skips-validation'(page) {
    await editAddress(page, 'Home', { Street: '' });
    return [buildAlertsReader(page), ['Please enter a street.']];
  },
  'postcode-refused-silently': buildRejectionCheck(
    { Postcode: 'abc' },
    'Please enter a postcode of 5 digits.',
  ),
  async 'double-click-orders-twice'(page) {
    await checkOut(page, DELIVERY);
    let sent = 0;
    page.on('request', (request) => (sent += Number(request.method() === 'POST')));
    await page.getByRole('button', { name: /Place/ }).dblclick();
    await page.getByText('Order confirmed').waitFor();
    return [async () => sent, 1];
  },
  async 'cancel-saves'(page) {
    await startEdit(page, 'Home', { Label: 'Flat' });
    await clickButton(page, 'Cancel');
    await openSignedIn(page, '/addresses');
    return [buildNamesReader(page, 'Address book'), ['Home', 'Office', 'Workshop']];
  },

  'accents-garbled': buildPersistenceCheck('Notes', 'Café ñ 日本'),
  'quotes-escaped': buildPersistenceCheck('Notes', `It's "<b>here</b>"`),
  'date-slips-a-day': buildPersistenceCheck('Valid from', '2024-03-01'),
  'long-text-cut-off': buildPersistenceCheck('Notes', 'Go through the yard and up the stairs.'),
  async 'edit-forgets-city'(page) {
    await editAddress(page, 'Office', { City: 'Bonn' });
    await openSignedIn(page, '/addresses');
    return [buildVisibilityReader(page, 'Bonn'), true];
  },
  async 'edit-wipes-notes'(page) {
    await editAddress(page, 'Home', { Floor: '4' });
    await openSignedIn(page, '/addresses');
    return [buildVisibilityReader(page, 'Ring twice.'), true];
  },
  async 'edit-overwrites-first-address'(page) {
    await editAddress(page, 'Office', { Label: 'Studio' });
    await openSignedIn(page, '/addresses');
    return [buildNamesReader(page, 'Address book'), ['Home', 'Studio', 'Workshop']];
  },
  'delete-takes-the-next-too': checkDeletesOnlyHome,

  async 'search-is-case-sensitive'(page) {
    await openSignedIn(page, '/');
    await page.getByRole('searchbox').fill('webcam');
    return [buildNamesReader(page, 'Products'), ['Webcam HD']];
  },
  async 'count-ignores-search'(page) {
    await openSignedIn(page, '/');
    await page.getByRole('searchbox').fill('Monitor');
    return [buildVisibilityReader(page, '2 products'), true];
  },
  async 'category-drops-search'(page) {
    await openSignedIn(page, '/');
    await page.getByLabel('Category').selectOption('Displays');
    await page.getByRole('searchbox').fill('Gaming');
    return [buildNamesReader(page, 'Products'), ['Gaming Monitor 144Hz']];
  },
  async 'status-filter-leaks'(page) {
    await openSignedIn(page, '/orders');
    await runAndWaitForResponse(page, () => page.getByLabel('Status').selectOption('Shipped'));
    return [buildColumnReader(page, 4), Array(3).fill('Shipped')];
  },
  async 'price-sorts-as-text'(page) {
    await openSignedIn(page, '/');
    await sortBy(page, 'Price: low to high');
    const prices = getListItems(page, 'Products').getByText('EUR');
    return [() => prices.allInnerTexts(), [59, 89, 299, 349, 429].map((price) => `${price} EUR`)];
  },
  async 'sort-covers-one-page'(page) {
    await openSignedIn(page, '/orders');
    await runAndWaitForResponse(page, () => clickButton(page, 'Date'));
    return [buildVisibilityReader(page, '2024-01-09'), true];
  },
  async 'paging-skips-rows'(page) {
    await openSignedIn(page, '/orders');
    await clickButton(page, /Next/);
    await page.getByText('Page 2 of 3').waitFor();
    return [
      buildColumnReader(page, 1),
      Array.from({ length: 8 }, (_, index) => String(992 - index)),
    ];
  },
  async 'paging-drops-filter'(page) {
    await openSignedIn(page, '/orders');
    await page.getByLabel('Status').selectOption('Delivered');
    await page.getByText('Page 1 of 2').waitFor();
    await clickButton(page, /Next/);
    await page.getByText('Page 2').waitFor();
    return [buildColumnReader(page, 4), Array(8).fill('Delivered')];
  },
  async 'total-ignores-quantity'(page) {
    await addWebcamToCart(page, '3');
    return [buildTotalReader(page), 'Total: 177 EUR'];
  },
  async 'order-total-misses-a-line'(page) {
    await openSignedIn(page, '/orders/979');
    return [buildTotalReader(page), `Total: ${2 * 89 + 3 * 59} EUR`];
  },

  'any-password-signs-in': checkRejectsWrongPassword,
  'wrong-password-says-nothing': checkRejectsWrongPassword,
  async 'sign-out-keeps-session'(page) {
    await openSignedIn(page, '/');
    await clickButton(page, /(Sign|Log) out/);
    await page.getByLabel('Password').waitFor();
    await page.goto('/orders');
    return [() => page.getByLabel('Password').isVisible(), true];
  },
};

/** Longer than any response takes, so that a late value is not mistaken for a wrong one. */
const SETTLE_DELAY_MS = 500;

/** The clean lab and the redesign. Their tabs are shared, since opening one is the slow part. */
let cleanPages: Page[];

test.beforeAll(async ({ browser }) => {
  const urls = [labs.clean, labs.redesign];
  cleanPages = await Promise.all(urls.map((baseURL) => browser.newPage({ baseURL })));
});

async function resetState(page: Page) {
  await page.evaluate(() => sessionStorage.clear());
  await page.context().clearCookies();
  await page.request.post('/api/lab/reset');
}

for (const [name, baseURL] of Object.entries(labs.bugs)) {
  test(`${name} occurs only when it is enabled`, async ({ browser }) => {
    const faultyPage = await browser.newPage({ baseURL });
    const [readFaulty, expected] = await CHECKS[name](faultyPage);
    const settled = new Promise((resolve) => setTimeout(resolve, SETTLE_DELAY_MS));
    for (const page of cleanPages) {
      const [read] = await CHECKS[name](page);
      await expect.poll(read, page.url()).toEqual(expected);
      expect(await page.pageErrors()).toEqual([]);
      await resetState(page);
    }
    await settled;
    expect(await readFaulty()).not.toEqual(expected);
    await faultyPage.close();
  });
}

test('the cart survives navigation, but not signing out', async ({ browser }) => {
  const page = await browser.newPage({ baseURL: labs.clean });
  await addWebcamToCart(page, '2');
  await page.getByRole('link', { name: 'Help' }).click();
  await page.getByRole('link', { name: 'Shop' }).click();
  await expect.poll(buildTotalReader(page)).toBe('Total: 118 EUR');
  await clickButton(page, 'Sign out');
  await expect(page.getByLabel('Password')).toBeVisible();
  await submitSignIn(page, 'demo123');
  await expect(page.getByText('Your cart is empty.')).toBeVisible();
});

test('every page fits a narrow phone', async ({ browser }) => {
  for (const baseURL of [labs.clean, labs.redesign]) {
    const page = await browser.newPage({ baseURL, viewport: { width: 320, height: 640 } });
    for (const path of ['/', '/orders', '/orders/979', '/addresses', '/help', '/help/returns']) {
      await openSignedIn(page, path);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(320);
    }
  }
});
