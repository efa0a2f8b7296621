// The product list, with its live search, filter and order.

const search = find('#search', HTMLInputElement);
const category = find('#category', HTMLSelectElement);
const sort = find('#sort', HTMLSelectElement);

/** @type {Record<string, (a: Product, b: Product) => number>} */
const ORDERINGS = {
  featured: () => 0,
  cheap: (a, b) => a.price - b.price,
  dear: (a, b) => ORDERINGS.cheap(b, a),
  name: (a, b) => a.name.localeCompare(b.name),
};

/** @type {Product[]} */
let products = [];

async function loadProducts() {
  products = await api('products');
  const categories = new Set(products.map((product) => product.category).filter(Boolean));
  category.append(...[...categories].map((name) => new Option(name)));
  byId('category-field').hidden = categories.size === 0;
  showProducts();
}

/** @param {Product} product */
function fitsSearch({ name }) {
  const words = search.value.toLowerCase().split(/\s+/);
  return words.every((word) => name.toLowerCase().includes(word));
}

function showProducts() {
  let found = products.filter(fitsSearch);
  if (category.value) found = found.filter((product) => product.category === category.value);
  found.sort(ORDERINGS[sort.value]);
  byId('products').replaceChildren(...found.map(productCard));
  const count = found.length;
  byId('product-count').textContent = count === 1 ? '1 product' : `${count} products`;
  byId('no-products').hidden = found.length > 0;
}

/**
 * A copy of a template, with a product's name, price and drawing filled in.
 * @param {string} template
 * @param {Product} product
 */
function productItem(template, product) {
  const item = copyOf(template);
  const art = product.art ?? 'parcel';
  find('svg', SVGElement, item).dataset.art = art;
  find('use', SVGElement, item).setAttribute('href', `#art-${art}`);
  find('h2, h3', HTMLElement, item).textContent = product.name;
  find('.price', HTMLElement, item).textContent = euros(product.price);
  return item;
}

/** @param {Product} product */
function productCard(product) {
  const card = productItem('#product', product);
  find('.description', HTMLElement, card).textContent = product.description;
  find('.tag', HTMLElement, card).textContent = product.category;
  find('button', HTMLElement, card).addEventListener('click', () => addToCart(product));
  return card;
}

search.addEventListener('input', showProducts);
category.addEventListener('change', showProducts);
sort.addEventListener('change', showProducts);
