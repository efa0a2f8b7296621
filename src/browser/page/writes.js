// Determines which action's permission applies to a write, and suppresses WebSocket messages
// without one. `hooks/writes.js` supplies the causes. A cause can only withdraw a permission.

/**
 * @typedef {object} Permission see `PolicyEnforcer::get_page_permission`
 * @property {boolean} mayWrite
 * @property {boolean} [isEntry] the action enters data that an autosave would store
 * @property {boolean} [maySubmit] the action can do more than show something
 */
/** @typedef {{epoch: number, isTimed: boolean, isPeriodic: boolean}} TaskCause see `hooks/causes.js` */

const MIN_RECOGNISED_LENGTH = 4;
/** Frames that contain only a number or nothing, and SignalR's ping. */
const BARE_HEARTBEAT = /^(\d{0,2}|2probe|\s|\{\}|\{"type":6\}.?)$/s;

/** @type {Permission} */
const LOAD_PERMISSION = { mayWrite: false };
/** The permission of the page load, then that of each action, indexed by epoch. */
const permissions = [LOAD_PERMISSION];
/** The last value of each field, with the permission that it was entered under. @type {Map<EventTarget, {value: string, isPassword: boolean, permission: Permission}>} */
const enteredValues = new Map();

/** @param {Permission} permission that of the action that is about to begin */
function recordPermission(permission) {
  permissions.push(permission);
}

const getCurrentPermission = () => permissions[permissions.length - 1];

/** Returns the permission of the action that is responsible for a task. @param {TaskCause} cause */
function getTaskPermission({ epoch, isTimed, isPeriodic }) {
  const current = getCurrentPermission();
  if (epoch === permissions.length - 1) return current;
  if (epoch > 0 && !isPeriodic) return permissions[epoch] ?? current;
  if (!isTimed) return current;
  // A recurring save stores whatever was last entered. It may also flush what a press has queued.
  const entry = permissions.findLast((permission) => permission.isEntry);
  const press = permissions.find((permission) => permission.mayWrite && permission.maySubmit);
  return entry ?? (isPeriodic ? press : undefined) ?? LOAD_PERMISSION;
}

/** A frame that qa has not acted in may be reacting to an action in its parent. */
const isPassiveFrame = () => window !== window.top && permissions.length === 1;

/** Reports a request that must not use the current permission: see `session::PageReport`. @param {TaskCause & {url: string, isUnloading: boolean}} request */
function reportRequestOrigin({ url, isUnloading, ...cause }) {
  if (isPassiveFrame()) return;
  const permission = getTaskPermission(cause);
  if (isUnloading) sendReport({ report: 'request', url, origin: 'unload' });
  else if (permission === LOAD_PERMISSION) {
    if (cause.isTimed) sendReport({ report: 'request', url, origin: 'load_timer' });
  } else if (!permission.mayWrite && permission !== getCurrentPermission())
    sendReport({ report: 'request', url, origin: 'unrequested_action' });
}

/**
 * Returns the operation names in a WebSocket message, as lists of lower-case words.
 * @param {string} message @param {string[]} keys @returns {string[][]}
 */
function parseOperationNames(message, keys) {
  const text = message.replaceAll('\\"', '"');
  const fields = Array.from(text.matchAll(/"(\w+)"\s*:\s*"([^"]{1,100})"/g));
  const names = fields
    .filter(([, key]) => keys.includes(key.toLowerCase()))
    .map(([, , name]) => name);
  // Socket.IO puts the event first, Phoenix after two references and the topic, and STOMP on the first line.
  const leading =
    /^\[(?:(?:null|"[^"]*"),){3}"([^"]+)",\{/.exec(text) ??
    /^[^["{]*\["([^"{]+)"/.exec(text) ??
    /^[^\w["{]*([A-Za-z][\w.:/-]*)/.exec(text);
  return [...names, ...(leading?.slice(1) ?? [])].map(
    (name) =>
      name
        .replace(/([a-z])([A-Z])/g, '$1 $2')
        .toLowerCase()
        .match(/[a-z]+/g) ?? [],
  );
}

/**
 * @param {string} message @param {NonNullable<typeof settings.socketVocabulary>} vocabulary
 * @returns {'protocol' | 'read' | 'write' | 'unknown'}
 */
function classifyMessage(message, { keys, protocol, reads, writes }) {
  if (BARE_HEARTBEAT.test(message)) return 'protocol';
  const graphQlOperation = /"query"\s*:\s*"(?:\s|\\n)*(mutation|query|subscription)\b/.exec(
    message,
  );
  if (graphQlOperation) return graphQlOperation[1] === 'mutation' ? 'write' : 'read';
  const kinds = parseOperationNames(message, keys).map((words) => {
    const joined = words.join('');
    if (protocol.some((word) => words.includes(word) || (word.length > 8 && joined.endsWith(word))))
      return 'protocol';
    if (reads.includes(words[0] ?? '')) return 'read';
    if (words.some((word) => writes.includes(word))) return 'write';
    return words.some((word) => reads.includes(word)) ? 'read' : 'unknown';
  });
  return (
    /** @type {const} */ (['write', 'read', 'protocol']).find((kind) => kinds.includes(kind)) ??
    'unknown'
  );
}

/** Returns the entries of `enteredValues` that `message` contains. @param {string} message */
function findEnteredValues(message) {
  return [...enteredValues.values()].filter(
    ({ value }) =>
      value.length >= MIN_RECOGNISED_LENGTH &&
      [value, JSON.stringify(value).slice(1, -1)].some((spelling) => message.includes(spelling)),
  );
}

/** @param {string} url a WebSocket's */
function isTrustedSocket(url) {
  const origin = new URL(url.replace(/^ws/, 'http')).origin;
  return settings.trustedOrigins.some((trusted) => {
    const [prefix, suffix] = trusted.split('*');
    return suffix === undefined
      ? origin === trusted
      : origin.startsWith(prefix) && origin.endsWith(suffix);
  });
}

/** Returns whether the message may be sent, and reports it if not. @param {TaskCause & {url: string, message: string}} frame */
function filterMessage({ url, message, ...cause }) {
  const entered = findEnteredValues(message);
  if (entered.some(({ isPassword }) => isPassword) && !isTrustedSocket(url)) {
    sendReport({ report: 'secret_message', url });
    return false;
  }
  const [current, responsible] = [getCurrentPermission(), getTaskPermission(cause)];
  const readOnlyPermissions = [current, responsible].filter((permission) => !permission.mayWrite);
  if (!settings.socketVocabulary || isPassiveFrame() || readOnlyPermissions.length === 0)
    return true;
  const kind = classifyMessage(message, settings.socketVocabulary);
  // A server-rendered app navigates with messages of unknown kind, so a link or a tab may send them.
  const isSuppressed =
    kind === 'write' ||
    (kind === 'unknown' &&
      !responsible.mayWrite &&
      (responsible.isEntry || responsible.maySubmit)) ||
    (kind !== 'read' && entered.some(({ permission }) => !permission.mayWrite));
  if (isSuppressed) {
    const isBackground = cause.epoch !== permissions.length - 1 || responsible === LOAD_PERMISSION;
    sendReport({ report: 'suppressed_message', url, is_background: isBackground });
  }
  return !isSuppressed;
}

function listenToWrites() {
  addHookListener('request', (event) => reportRequestOrigin(JSON.parse(event.detail)));
  addHookListener('message', (event) => {
    if (!filterMessage(JSON.parse(event.detail))) event.preventDefault();
  });
  /** @param {Event} event */
  const recordValue = (event) => {
    const [field] = event.composedPath();
    if (!event.isTrusted || !(field instanceof HTMLElement) || !acceptsText(field)) return;
    const value = 'value' in field ? String(field.value) : field.innerText.trim();
    const isPassword = field.matches('[type=password]');
    enteredValues.set(field, { value, isPassword, permission: getCurrentPermission() });
  };
  window.addEventListener('input', recordValue, true);
}
