// Polls for a qa process, accepts its connection if it is paired, and handles the pop-up's
// commands.

import { connect, isPortOpen, generateToken } from './link.js';
import { Relay } from './relay.js';
import { PROTOCOL } from './settings.js';
import { ready, setListeners } from './tabs.js';

/**
 * The state that the pop-up renders.
 * @typedef {object} Status
 * @property {boolean} isPaired
 * @property {boolean} isStopped
 * @property {string} [code] The code of a pending pairing request.
 * @property {string} [errorMessage]
 * @property {{ command: string, tabs: number, origins: string[] }[]} connections
 */
/** @typedef {'allow' | 'deny' | 'stop' | 'resume' | 'forget'} PopupCommand */

/** The polling intervals in milliseconds. `idle` applies after `activeDuration` without a connection. */
const POLLING = { active: 300, idle: 2000, activeDuration: 300_000 };

/** @type {{ pairing?: import('./link.js').Pairing, isStopped?: boolean }} */
let storedState = {};
/** @type {{ code: string, resolve: (isAllowed: boolean) => void } | undefined} */
let pairingRequest;
/** @type {string | undefined} */
let errorMessage;
/** @type {Set<Relay>} */
const relays = new Set();
/** @type {Set<chrome.runtime.Port>} */
const popups = new Set();

const loaded = chrome.storage.local
  .get('kept')
  .then((stored) => void (storedState = stored.kept ?? {}));

/** @param {typeof storedState} changes */
function saveState(changes) {
  storedState = { ...storedState, ...changes };
  publishStatus();
  return chrome.storage.local.set({ kept: storedState });
}

function publishStatus() {
  /** @type {Status} */
  const status = {
    isPaired: !!storedState.pairing,
    isStopped: !!storedState.isStopped,
    code: pairingRequest?.code,
    errorMessage,
    connections: [...relays].map((relay) => relay.getSummary()),
  };
  for (const popup of popups) popup.postMessage(status);
  const [text, color, title] = pairingRequest
    ? ['?', '#1d4ed8', 'qa asks to be paired']
    : relays.size
      ? ['ON', '#b91c1c', 'qa is in control of its tabs']
      : storedState.isStopped
        ? ['OFF', '#57606a', 'qa is stopped']
        : ['', '#57606a', 'qa'];
  chrome.action.setBadgeText({ text });
  chrome.action.setBadgeBackgroundColor({ color });
  chrome.action.setTitle({ title });
}

/** @param {'stopped' | 'revoked'} reason */
function disconnectAll(reason) {
  pairingRequest?.resolve(false);
  for (const relay of relays) relay.end(reason);
}

/** @type {Record<PopupCommand, () => void>} */
const popupCommands = {
  allow: () => pairingRequest?.resolve(true),
  deny: () => pairingRequest?.resolve(false),
  // Persisted, or an MCP client would simply reconnect.
  stop: () => (disconnectAll('stopped'), saveState({ isStopped: true })),
  resume: () => saveState({ isStopped: false }),
  forget: () => (disconnectAll('revoked'), saveState({ pairing: undefined })),
};

/** Returns the reason to reject a connection with version `protocol`, if any. @param {number} protocol */
function findRejectionReason(protocol) {
  errorMessage = undefined;
  if (protocol === PROTOCOL) return storedState.isStopped ? 'stopped' : undefined;
  errorMessage =
    protocol > PROTOCOL
      ? 'This extension is older than qa. Write it again with “qa extension --out”, then reload it.'
      : 'qa is older than this extension. Update qa.';
  return 'mismatched';
}

/** @param {string} code @param {Promise<unknown>} canceled @returns {Promise<boolean>} */
async function requestPairing(code, canceled) {
  const { promise, resolve } = Promise.withResolvers();
  pairingRequest = { code, resolve };
  publishStatus();
  chrome.action.openPopup().catch(() => {});
  const isAllowed = await Promise.race([promise, canceled.then(() => false)]);
  pairingRequest = undefined;
  return isAllowed;
}

async function acceptConnection() {
  const { pairing } = storedState;
  const link = await connect(pairing);
  link.send({ protocol: PROTOCOL });
  const peer = await link.receive();
  if (!peer) return;
  const firstMessage = link.receive();
  let rejectionReason =
    findRejectionReason(peer.protocol) ?? (pairing === storedState.pairing ? undefined : 'revoked');
  let newPairing;
  if (!rejectionReason && !link.isPaired) {
    link.send({ asking: true });
    if (await requestPairing(link.code, firstMessage))
      newPairing = { id: generateToken(), key: generateToken() };
    else rejectionReason = 'denied';
  }
  if (rejectionReason) {
    link.send({ ended: rejectionReason });
    return link.close();
  }
  if (newPairing) saveState({ pairing: newPairing });
  const relay = new Relay(link, String(peer.command));
  relays.add(relay);
  relay.serve(firstMessage).finally(() => (relays.delete(relay), publishStatus()));
  link.send({ admitted: true, pairing: newPairing });
}

async function pollForConnections() {
  await Promise.all([loaded, ready]);
  publishStatus();
  for (let lastConnectedAt = Date.now(); ;) {
    // Another program may be listening on the port.
    if (await isPortOpen()) await acceptConnection().then(publishStatus, () => {});
    if (relays.size) lastConnectedAt = Date.now();
    const interval =
      Date.now() - lastConnectedAt < POLLING.activeDuration ? POLLING.active : POLLING.idle;
    await new Promise((resolve) => setTimeout(resolve, interval));
  }
}

chrome.runtime.onConnect.addListener((popup) => {
  popups.add(popup);
  popup.onDisconnect.addListener(() => popups.delete(popup));
  popup.onMessage.addListener((/** @type {PopupCommand} */ command) =>
    loaded.then(popupCommands[command]),
  );
  loaded.then(publishStatus);
});
setListeners({ onChange: publishStatus, onCancel: popupCommands.stop });

// Chrome terminates a worker that calls no API for 30 s, and starts one only for an event.
setInterval(chrome.runtime.getPlatformInfo, 20_000);
chrome.runtime.onStartup.addListener(() => {});
chrome.alarms.onAlarm.addListener(() => {});
chrome.alarms.create({ periodInMinutes: 0.5 });

pollForConnections();
