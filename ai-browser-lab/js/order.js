// One order, with its lines.

start(async () => {
  /** @type {Order} */
  const order = await api(`history/${location.pathname.split('/').at(-1)}`);
  const { number, date, status, delivery } = order;
  fillSlots(byId('view'), { number, date, status, ...delivery, total: euros(order.total) });
  for (const { product, quantity, price } of order.lines) {
    const row = copyOf('#order-line');
    fillSlots(row, { product, quantity, price: euros(price), amount: euros(price * quantity) });
    byId('order-lines').append(row);
  }
});
