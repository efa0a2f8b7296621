// Renders the service worker's status, and sends it the id of each clicked button.

const worker = chrome.runtime.connect();
const getElement = (/** @type {string} */ id) =>
  /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} tag @param {string} textContent */
const createElement = (tag, textContent) =>
  Object.assign(document.createElement(tag), { textContent });

worker.onMessage.addListener((/** @type {import('./background.js').Status} */ status) => {
  const { isPaired, isStopped, code, errorMessage, connections } = status;
  const isIdle = !code && !isStopped && !connections.length;
  const visibility = {
    asking: code,
    connected: connections.length && !isStopped,
    stopped: isStopped,
    idle: isIdle && isPaired,
    unpaired: isIdle && !isPaired,
    paired: isPaired && !code,
    errorMessage,
  };
  for (const [id, isShown] of Object.entries(visibility)) getElement(id).hidden = !isShown;
  getElement('code').textContent = code ? `${code.slice(0, 3)} ${code.slice(3)}` : '';
  getElement('errorMessage').textContent = errorMessage ?? '';
  const rows = connections.map(({ command, tabs, origins }) => {
    const row = createElement('li', `, in ${tabs} ${tabs === 1 ? 'tab' : 'tabs'}`);
    row.prepend(createElement('code', command));
    row.append(...origins.map((origin) => createElement('small', origin)));
    return row;
  });
  getElement('connections').replaceChildren(...rows);
});

// Reconnecting restarts a terminated service worker.
worker.onDisconnect.addListener(() => location.reload());

for (const button of document.querySelectorAll('button'))
  button.onclick = () => worker.postMessage(button.id);
