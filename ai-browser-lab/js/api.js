// Talking to the server.

/** @typedef {{ name: string, price: number, description: string, category: string, art: string | null }} Product */

/**
 * @typedef {object} Order
 * @property {number} number
 * @property {string} date
 * @property {string} status
 * @property {{ name: string, city: string, address: string }} delivery
 * @property {{ product: string, quantity: number, price: number }[]} lines
 * @property {number} total
 */

/** A failure whose message is meant for the visitor. */
class Refusal extends Error {}

/**
 * Gets `/api/{path}`, or sends `body` to it.
 * @template T
 * @param {string} path
 * @param {object} [body]
 * @param {string} [method]
 * @returns {Promise<T>}
 */
async function api(path, body, method = 'POST') {
  const post = body && {
    method,
    headers: { 'Content-Type': 'application/json' },
    body: JSON.stringify(body),
  };
  const response = await fetch(`/api/${path}`, post).catch(() => {
    throw new Refusal('The shop cannot be reached. Please try again.');
  });
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  throw new Refusal(reply?.error ?? 'Something went wrong. Please try again.');
}
