// The cart, which the tab keeps until an order is placed.

/** @typedef {{ product: Product, quantity: number, item: HTMLElement }} CartLine */

/** @type {Map<string, CartLine>} */
const cart = new Map();

/** @param {Product} product */
function addToCart(product) {
  const line = cart.get(product.name) ?? newLine(product);
  setQuantity(line, line.quantity + 1);
  byId('confirmation').hidden = true;
}

/** @param {Product} product */
function newLine(product) {
  const line = { product, quantity: 0, item: productItem('#line', product) };
  const field = find('input', HTMLInputElement, line.item);
  // The total follows each keystroke, but a half-typed value is corrected only once it is left.
  field.addEventListener('input', () => {
    if (field.value && field.validity.valid) setQuantity(line, field.valueAsNumber);
  });
  field.addEventListener('change', () =>
    setQuantity(line, field.value ? field.valueAsNumber : line.quantity),
  );
  find('button', HTMLElement, line.item).addEventListener('click', () => {
    removeLine(line);
    byId('cart-title').focus();
  });
  cart.set(product.name, line);
  byId('cart-lines').append(line.item);
  return line;
}

/**
 * @param {CartLine} line
 * @param {number} wanted
 */
function setQuantity(line, wanted) {
  const field = find('input', HTMLInputElement, line.item);
  line.quantity = Math.min(Math.max(Math.round(wanted), Number(field.min)), Number(field.max));
  field.valueAsNumber = line.quantity;
  find('.price', HTMLElement, line.item).textContent = euros(linePrice(line));
  showCart();
}

/** @param {CartLine} line */
function removeLine(line) {
  cart.delete(line.product.name);
  line.item.remove();
  showCart();
}

/** @param {CartLine} line */
function linePrice(line) {
  return line.product.price * line.quantity;
}

function showCart() {
  const total = [...cart.values()].reduce((sum, line) => sum + linePrice(line), 0);
  byId('total').textContent = euros(total);
  byId('cart-empty').hidden = cart.size > 0;
  byId('cart-lines').hidden = cart.size === 0;
  if (cart.size === 0) closeCheckout();
  sessionStorage.setItem('cart', JSON.stringify(orderLines()));
}

function orderLines() {
  return [...cart.values()].map(({ product, quantity }) => ({ product: product.name, quantity }));
}

function restoreCart() {
  /** @type {ReturnType<typeof orderLines>} */
  const kept = JSON.parse(sessionStorage.getItem('cart') ?? '[]');
  for (const line of kept) {
    const product = products.find(({ name }) => name === line.product);
    if (product) setQuantity(newLine(product), line.quantity);
  }
}
