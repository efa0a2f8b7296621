// Small helpers for the page.

/**
 * The element that `selector` finds, which must be a `kind`.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @param {ParentNode} [within]
 * @returns {T}
 */
function find(selector, kind, within = document) {
  const element = within.querySelector(selector);
  if (element instanceof kind) return element;
  throw new Error(`No ${kind.name} matches ${selector}`);
}

/** @param {string} id */
function byId(id) {
  return find(`#${id}`, HTMLElement);
}

/**
 * A new copy of what a template holds.
 * @param {string} template
 */
function copyOf(template) {
  const { content } = find(template, HTMLTemplateElement);
  return find('*', HTMLElement, document.importNode(content, true));
}

/**
 * Puts each value into the element whose `data-slot` names it.
 * @param {ParentNode} within
 * @param {Record<string, string | number>} values
 */
function fillSlots(within, values) {
  for (const [slot, value] of Object.entries(values)) {
    find(`[data-slot=${slot}]`, HTMLElement, within).textContent = String(value);
  }
}

/** @param {number} amount */
function euros(amount) {
  return `${amount.toFixed(2).replace(/\.00$/, '')} EUR`;
}

/**
 * Runs `work`, and shows in `notice` why it failed, if it does.
 * @param {HTMLElement} notice
 * @param {() => Promise<void>} work
 */
async function attempt(notice, work) {
  notice.hidden = true;
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    notice.textContent = error.message;
    notice.hidden = false;
  }
}

/**
 * Hands a form's values to `send`, one submission at a time.
 * @param {HTMLFormElement} form
 * @param {(values: Record<string, FormDataEntryValue>) => Promise<void>} send
 */
function onSubmit(form, send) {
  const button = find('.primary', HTMLButtonElement, form);
  const notice = find('[role=alert]', HTMLElement, form);
  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    button.disabled = true;
    try {
      await attempt(notice, () => send(Object.fromEntries(new FormData(form))));
    } finally {
      button.disabled = false;
    }
  });
}
