import { once } from "node:events";
import { createServer } from "node:http";
import { later } from "./cli.js";

/** A loopback server. `handle(request, body, response)` answers. Returns its URL. */
export async function listen(handle) {
  const server = createServer(async (request, response) => {
    const chunks = [];
    for await (const chunk of request) chunks.push(chunk);
    await handle(request, Buffer.concat(chunks), response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  later(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}
