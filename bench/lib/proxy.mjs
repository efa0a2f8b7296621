// A loopback reverse proxy. It forwards every request that the current interception does not match.
import http from 'node:http';
import net from 'node:net';
import { buffer } from 'node:stream/consumers';

import { listen } from './servers.mjs';

/**
 * Bodies are Latin-1, which maps bytes to characters and back unchanged.
 * @typedef {{ method: string, url: string, headers: http.IncomingHttpHeaders, body: string }} Request
 * @typedef {{ status: number, headers: http.IncomingHttpHeaders, body: string }} Reply
 * @typedef {(request: Request, forward: (request: Request) => Promise<Reply>) => Promise<Reply>} RequestHandler
 * @typedef {{ pattern: RegExp, handleRequest: RequestHandler }} Interception `pattern` is matched against "METHOD URL"
 */

/** @param {string} appUrl */
export async function startProxy(appUrl) {
  const app = new URL(appUrl);
  /** @type {Interception | undefined} */
  let interception;

  /** @param {Request} request @returns {Promise<http.IncomingMessage>} */
  function sendUpstream({ method, url, headers, body }) {
    const upstreamHeaders = {
      ...headers,
      'accept-encoding': 'identity',
      'content-length': body.length,
    };
    const options = {
      host: app.hostname,
      port: app.port,
      path: url,
      method,
      headers: upstreamHeaders,
    };
    return new Promise((resolve, reject) => {
      http
        .request({ ...options, agent: false }, resolve)
        .on('error', reject)
        .end(body, 'latin1');
    });
  }

  /** Replaces the app's host with the proxy's in `text`. @param {string} text */
  const rewriteHost = (text) => text.replaceAll(app.host, host);

  /** @param {http.IncomingMessage} response @returns {Promise<Reply>} */
  async function readReply(response) {
    const headers = JSON.parse(rewriteHost(JSON.stringify(response.headers)));
    for (const name of ['content-length', 'transfer-encoding', 'connection']) delete headers[name];
    const body = rewriteHost((await buffer(response)).toString('latin1'));
    return { status: response.statusCode ?? 502, headers, body };
  }

  /** @param {http.IncomingMessage} incoming @param {http.ServerResponse} outgoing */
  async function relayRequest(incoming, outgoing) {
    const { method = 'GET', url = '/', headers } = incoming;
    const request = { method, url, headers, body: (await buffer(incoming)).toString('latin1') };
    let reply;
    if (interception?.pattern.test(`${method} ${url}`)) {
      reply = await interception.handleRequest(request, (changed) =>
        sendUpstream(changed).then(readReply),
      );
    } else {
      const response = await sendUpstream(request);
      if (response.headers['content-type']?.startsWith('text/event-stream')) {
        outgoing.writeHead(200, response.headers).on('close', () => response.destroy());
        return void response.on('error', () => outgoing.destroy()).pipe(outgoing);
      }
      reply = await readReply(response);
    }
    outgoing.writeHead(reply.status, reply.headers).end(reply.body, 'latin1');
  }

  const server = http.createServer((incoming, outgoing) => {
    relayRequest(incoming, outgoing).catch(() => outgoing.destroy());
  });
  server.on('upgrade', ({ url, headers }, socket, head) => {
    const upstream = net.connect(Number(app.port), app.hostname);
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`GET ${url} HTTP/1.1\r\n${lines.join('')}\r\n`);
    upstream.write(head);
    upstream.on('error', () => socket.destroy());
    socket.on('error', () => upstream.destroy());
    socket.pipe(upstream).pipe(socket);
  });
  const host = `127.0.0.1:${await listen(server)}`;
  return {
    url: `http://${host}`,
    /** @param {Interception} [next] */
    intercept: (next) => void (interception = next),
    stop: () => server.close().closeAllConnections(),
  };
}
