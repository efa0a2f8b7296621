// The table of orders. The server filters, sorts and pages it, and the address keeps the choices.

/** @typedef {{ orders: Order[], count: number, page: number, pages: number }} OrderPage */

const orderSearch = find('#order-search', HTMLInputElement);
const orderStatus = find('#status', HTMLSelectElement);
const sortHeads = [...document.querySelectorAll('th')].filter((head) => head.dataset.sort);

let choices = new URLSearchParams(location.search);
let shownPage = 1;

async function loadOrders() {
  const asked = choices;
  byId('loading').hidden = false;
  /** @type {OrderPage} */
  const { orders, count, page, pages } = await api(`history?${asked}`).catch((error) => {
    byId('loading').hidden = true;
    throw error;
  });
  // A later choice has overtaken this one.
  if (asked !== choices) return;
  byId('order-rows').replaceChildren(...orders.map(orderRow));
  byId('order-count').textContent = count === 1 ? '1 order' : `${count} orders`;
  byId('order-table').hidden = byId('pager').hidden = count === 0;
  byId('no-orders').hidden = count > 0;
  byId('loading').hidden = true;

  shownPage = page;
  byId('page').textContent = `Page ${page} of ${pages}`;
  find('#previous', HTMLButtonElement).disabled = page === 1;
  find('#next', HTMLButtonElement).disabled = page === pages;
  const direction = choices.get('direction') ?? 'descending';
  for (const head of sortHeads) {
    head.ariaSort = head.dataset.sort === (choices.get('sort') ?? 'date') ? direction : null;
  }
}

/** @param {Order} order */
function orderRow({ number, date, delivery, status, total }) {
  const row = copyOf('#order-row');
  fillSlots(row, { number, date, city: delivery.city, status, total: euros(total) });
  find('a', HTMLAnchorElement, row).href = `/orders/${number}`;
  find('.status', HTMLElement, row).dataset.status = status;
  return row;
}

/**
 * Any change but a turn of the page leads back to the first.
 * @param {Record<string, string>} changes
 */
function choose(changes) {
  const wanted = { ...Object.fromEntries(choices), page: '', ...changes };
  choices = new URLSearchParams(Object.entries(wanted).filter(([, value]) => value));
  history.replaceState(null, '', choices.size ? `?${choices}` : location.pathname);
  return attempt(byId('trouble'), loadOrders);
}

/** @param {number} by */
async function turnPage(by) {
  await choose({ page: String(shownPage + by) });
  // The button that was pressed may now be disabled.
  byId('order-table').focus();
}

orderSearch.value = choices.get('city') ?? '';
orderStatus.value = choices.get('status') ?? '';
orderSearch.addEventListener('input', () => choose({ city: orderSearch.value }));
orderStatus.addEventListener('change', () => choose({ status: orderStatus.value }));
byId('previous').addEventListener('click', () => turnPage(-1));
byId('next').addEventListener('click', () => turnPage(1));
for (const head of sortHeads) {
  find('button', HTMLElement, head).addEventListener('click', () => {
    const direction = head.ariaSort === 'ascending' ? 'descending' : 'ascending';
    void choose({ sort: head.dataset.sort ?? '', direction });
  });
}
start(loadOrders);
