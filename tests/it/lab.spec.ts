// Run by tests/it/lab.rs, which then checks that exactly one order reached the server.
import { expect, test, type Page } from '@playwright/test';

test.use({
  baseURL: process.env.LAB_URL,
  launchOptions: { executablePath: process.env.QA_BROWSER },
});

const getButton = (page: Page, name: string) => page.getByRole('button', { name });
const getCart = (page: Page) => page.getByRole('region', { name: 'Cart' });
const getProductCards = (page: Page) =>
  page.getByRole('list', { name: 'Products' }).getByRole('listitem');
const addToCart = (page: Page, name: string) =>
  getProductCards(page).filter({ hasText: name }).getByRole('button').click();

async function signIn(page: Page, password = 'demo123') {
  await page.goto('/');
  await page.getByLabel('Email').fill('demo@local.test');
  await page.getByLabel('Password').fill(password);
  await getButton(page, 'Sign in').click();
}

test('signs in only with the correct password, and stays signed in until sign-out', async ({
  page,
}) => {
  await signIn(page, 'guess');
  await expect(page.getByRole('alert')).toHaveText('Wrong email or password.');
  await signIn(page);
  await expect(getProductCards(page)).toHaveCount(5);
  await page.reload();
  await expect(getProductCards(page)).toHaveCount(5);
  await getButton(page, 'Sign out').click();
  await expect(page.getByRole('heading', { name: 'Sign in' })).toBeVisible();
});

test('the search filters while the user types', async ({ page }) => {
  await signIn(page);
  await page.getByRole('searchbox').fill(' MONITOR');
  await expect(getProductCards(page)).toContainText([
    /4K Monitor Pro.*299 EUR/s,
    /Gaming Monitor 144Hz.*349 EUR/s,
  ]);
  await expect(getProductCards(page)).toHaveCount(2);
  await page.getByRole('searchbox').fill('toaster');
  await expect(page.getByText('No products match your search.')).toBeVisible();
});

test('the total follows the cart, and an empty cart cannot check out', async ({ page }) => {
  await page.setViewportSize({ width: 320, height: 640 });
  await signIn(page);
  await addToCart(page, 'Webcam HD');
  await addToCart(page, 'Webcam HD');
  await expect(getCart(page)).toContainText('Total: 118 EUR');
  await page.getByLabel('Quantity').fill('3');
  await expect(getCart(page)).toContainText('Total: 177 EUR');
  await page.getByLabel('Quantity').fill('-4');
  await page.getByLabel('Quantity').blur();
  await expect(getCart(page)).toContainText('Total: 59 EUR');
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
  await getButton(page, 'Remove').click();
  await expect(getCart(page)).toContainText('Total: 0 EUR');

  const alerts: string[] = [];
  page.on('dialog', (dialog) => {
    alerts.push(dialog.message());
    return dialog.accept();
  });
  await getButton(page, 'Continue to checkout').click();
  expect(alerts).toEqual(['Your cart is empty.']);
  await expect(page.getByRole('form', { name: 'Delivery details' })).toBeHidden();
});

test('an order needs every field, and is then confirmed', async ({ page }) => {
  const pageErrors: string[] = [];
  page.on('pageerror', (error) => pageErrors.push(error.message));
  page.on('console', (message) => pageErrors.push(message.text()));
  await signIn(page);
  await addToCart(page, '4K Monitor Pro');
  await getButton(page, 'Continue to checkout').click();
  await page.getByLabel('Full name').fill('<b>Test</b>');
  await page.getByLabel('City').fill('Testville');
  await getButton(page, 'Place order').click();
  await expect(page.getByRole('alert')).toHaveText('Please fill in every field.');
  await page.getByLabel('Address').fill('1 Example Road');
  await getButton(page, 'Place order').click();
  await expect(page.getByRole('region', { name: 'Order confirmed' })).toContainText(
    'Thank you, <b>Test</b>.',
  );
  await expect(getCart(page)).toContainText('Your cart is empty.');
  expect(pageErrors).toEqual([]);
});
