// From the cart to a confirmed order.

const delivery = find('#delivery', HTMLFormElement);
const deliveryFields = [...delivery.querySelectorAll('input')];

function openCheckout() {
  if (cart.size === 0) {
    alert('Your cart is empty.');
    return;
  }
  delivery.hidden = false;
  deliveryFields[0].focus();
}

function closeCheckout() {
  delivery.hidden = true;
  byId('delivery-error').hidden = true;
  for (const field of deliveryFields) field.ariaInvalid = null;
}

/** @param {Record<string, FormDataEntryValue>} details */
async function placeOrder(details) {
  const blank = deliveryFields.filter((field) => !field.value.trim());
  for (const field of deliveryFields) field.ariaInvalid = blank.includes(field) ? 'true' : null;
  if (blank.length > 0) {
    blank[0].focus();
    throw new Refusal('Please fill in every field.');
  }

  /** @type {Order} */
  const order = await api('orders', { delivery: details, lines: orderLines() });
  cart.forEach(removeLine);
  delivery.reset();
  byId('confirmation').hidden = false;
  byId('confirmation-text').textContent =
    `Thank you, ${order.delivery.name}. ` +
    `Order ${order.number} for ${euros(order.total)} is on its way to ${order.delivery.city}.`;
  byId('confirmation-title').focus();
}

byId('checkout').addEventListener('click', openCheckout);
onSubmit(delivery, placeOrder);
start(async () => {
  await loadProducts();
  restoreCart();
});
