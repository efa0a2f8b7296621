// Large inputs: a table of any length, and any number of scenarios.
import fs from 'node:fs';
import path from 'node:path';

/** Returns a table of `count` rows, each with an "Open" button that displays its row number. @param {number} count */
export function renderInvoiceTable(count) {
  const rows = Array.from({ length: count }, (_, index) => {
    const number = index + 1;
    const cells = [
      `Invoice ${number}`,
      `Customer ${(number * 7919) % 997}`,
      `${(number * 37) % 900}.50 EUR`,
    ];
    return `<tr><td>${cells.join('<td>')}<td><button onclick="out.textContent = 'Opened ${number}'">Open</button>`;
  });
  return `<h1>Invoices</h1><p id="out" role="status"></p><table><tr><th>Invoice<th>Customer<th>Amount<th>Action${rows.join('')}</table>`;
}

const PRODUCTS = ['4K Monitor Pro', 'Mini PC Ryzen', 'Mechanical Keyboard', 'Webcam HD'];

/**
 * Creates `directory` with `count` scenarios that each sign in to the lab and put a product in the cart.
 * @param {string} directory @param {number} count @param {string} url
 */
export function writeScenarios(directory, count, url) {
  fs.mkdirSync(directory);
  for (let number = 0; number < count; number++) {
    const scenario = {
      url,
      data: { Email: 'demo@local.test' },
      secrets: { Password: '${LAB_PASSWORD:-demo123}' },
      setup: 'Sign in',
      goals: [
        {
          name: `Cart ${number}`,
          do: [
            `Click "Add to cart" for "${PRODUCTS[number % PRODUCTS.length]}"`,
            'Click "Continue to checkout"',
          ],
          expect: '"Delivery details" is visible',
        },
      ],
    };
    fs.writeFileSync(path.join(directory, `cart-${number}.yaml`), JSON.stringify(scenario));
  }
  return directory;
}
