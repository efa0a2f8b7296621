// The address book. The server keeps it, and checks each entry.

/** @typedef {{ id: number, fields: Record<string, string> }} Address */

const addressForm = find('#address-form', HTMLFormElement);
const addressFields = /** @type {HTMLInputElement[]} */ ([
  ...addressForm.querySelectorAll('input, textarea'),
]);

/** @type {Address[]} */
let addresses = [];
/** The entry in the form, unless that is a new one. @type {Address | undefined} */
let editing;

/** @param {string} [news] */
function showAddresses(news = '') {
  byId('addresses').replaceChildren(...addresses.map(addressCard));
  const count = addresses.length;
  byId('address-count').textContent = count === 1 ? '1 address' : `${count} addresses`;
  byId('no-addresses').hidden = count > 0;
  byId('news').textContent = news;
}

/** @param {Address} address */
function addressCard(address) {
  const card = copyOf('#address-card');
  fillSlots(card, address.fields);
  for (const detail of card.querySelectorAll('dd')) {
    if (!detail.textContent) detail.parentElement?.remove();
  }
  const [edit, remove] = card.querySelectorAll('button');
  edit.addEventListener('click', () => openAddress(address));
  remove.addEventListener('click', () => attempt(byId('trouble'), () => deleteAddress(address)));
  return card;
}

/** @param {Address} [address] */
function openAddress(address) {
  editing = address;
  for (const field of addressFields) field.value = address?.fields[field.name] ?? '';
  byId('address-title').textContent = address ? 'Edit address' : 'New address';
  byId('news').textContent = '';
  byId('address-error').hidden = true;
  addressForm.hidden = false;
  addressFields[0].focus();
}

function closeAddress() {
  addressForm.hidden = true;
  byId('add-address').focus();
}

/** @param {Record<string, FormDataEntryValue>} fields */
async function saveAddress(fields) {
  // The browser gives a half-typed number or date as no value at all.
  const unreadable = addressFields.find((field) => field.validity.badInput);
  if (unreadable) throw new Refusal(`${unreadable.labels?.[0].textContent} is not valid.`);
  const before = editing;
  /** @type {Address} */
  const saved = await (before
    ? api(`addresses/${before.id}`, fields, 'PUT')
    : api('addresses', fields));
  addresses = before ? addresses.map((it) => (it === before ? saved : it)) : [...addresses, saved];
  showAddresses('Address saved.');
  closeAddress();
}

/** @param {Address} address */
async function deleteAddress(address) {
  if (!confirm(`Delete "${address.fields.label}"?`)) return;
  await api(`addresses/${address.id}`, {}, 'DELETE');
  addresses = addresses.filter((it) => it !== address);
  showAddresses('Address deleted.');
  if (editing === address) addressForm.hidden = true;
  byId('add-address').focus();
}

byId('add-address').addEventListener('click', () => openAddress());
byId('cancel').addEventListener('click', closeAddress);
onSubmit(addressForm, saveAddress);
start(async () => {
  addresses = await api('addresses');
  showAddresses();
});
