// An encrypted connection to a qa process. After the handshake, each message is encrypted with keys
// derived from a shared secret, which prevents reading, forgery and replay. `link.rs` is the peer.

import { PORT, SECRET } from './settings.js';

/** @typedef {{ id: string, key: string }} Pairing */

const HOST = `127.0.0.1:${PORT}`;
const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

export const generateToken = () => crypto.getRandomValues(new Uint8Array(32)).toBase64();

/** Probes the port over HTTP. A refused WebSocket would be logged as an extension error, and delay the next. */
export function isPortOpen() {
  const response = fetch(`http://${HOST}/`, {
    method: 'HEAD',
    mode: 'no-cors',
    credentials: 'omit',
    signal: AbortSignal.timeout(2000),
  });
  return response.then(Boolean, () => false);
}

/** @param {string} secret @param {string} nonces @param {string} purpose */
async function deriveBits(secret, nonces, purpose) {
  const key = await crypto.subtle.importKey('raw', encoder.encode(secret), 'HKDF', false, [
    'deriveBits',
  ]);
  const [salt, info] = [encoder.encode(nonces), encoder.encode(purpose)];
  return crypto.subtle.deriveBits({ name: 'HKDF', hash: 'SHA-256', salt, info }, key, 256);
}

/** Creates the cipher for one direction. A message's sequence number is its nonce. @param {ArrayBuffer} bits */
async function createCipher(bits) {
  const key = await crypto.subtle.importKey('raw', bits, 'AES-GCM', false, ['encrypt', 'decrypt']);
  let count = 0n;
  /** @param {'encrypt' | 'decrypt'} operation @param {BufferSource} data */
  return (operation, data) => {
    const iv = new DataView(new ArrayBuffer(12));
    iv.setBigUint64(4, count++);
    return crypto.subtle[operation]({ name: 'AES-GCM', iv }, key, data);
  };
}

/** @typedef {Awaited<ReturnType<typeof connect>>} Link */

/** @param {Pairing | undefined} pairing */
export async function connect(pairing) {
  const socket = new WebSocket(`ws://${HOST}/`);
  socket.binaryType = 'arraybuffer';
  const incoming = new ReadableStream({
    start(queue) {
      socket.onmessage = ({ data }) => queue.enqueue(data);
      socket.onclose = () => queue.close();
    },
  }).getReader();
  const nonce = generateToken();
  socket.onopen = () => socket.send(JSON.stringify({ nonce, pairing: pairing?.id }));
  const handshakeTimeout = setTimeout(() => socket.close(), 5000);

  const handshake = JSON.parse((await incoming.read()).value);
  const key = handshake.isPaired ? pairing?.key : undefined;
  const deriveBitsFor = deriveBits.bind(null, key ?? SECRET, `${nonce} ${handshake.nonce}`);
  const sendCipher = await createCipher(await deriveBitsFor('extension'));
  const receiveCipher = await createCipher(await deriveBitsFor('qa'));
  const number = new DataView(await deriveBitsFor('code')).getUint32(0) % 1e6;
  let sendQueue = Promise.resolve();

  return {
    isPaired: key !== undefined,
    code: String(number).padStart(6, '0'),
    /** @param {object} message */
    send(message) {
      const encryption = sendCipher('encrypt', encoder.encode(JSON.stringify(message)));
      sendQueue = sendQueue.then(async () => {
        const ciphertext = await encryption;
        if (socket.readyState === WebSocket.OPEN) socket.send(ciphertext);
      });
    },
    /** Returns undefined once the socket has closed. An invalid message closes it. @returns {Promise<any>} */
    async receive() {
      try {
        const plaintext = await receiveCipher('decrypt', (await incoming.read()).value);
        clearTimeout(handshakeTimeout);
        return JSON.parse(decoder.decode(plaintext));
      } catch {
        socket.close();
      }
    },
    close: () => void sendQueue.then(() => socket.close()),
  };
}
