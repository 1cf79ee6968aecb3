import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { TestCalendar } from "../../test/support/test-calendar.js";

const CONFIG = `[tsa]
default_tsa = stamping
[stamping]
serial = serial.txt
default_policy = 1.2.3.4.1
digests = sha256
signer_digest = sha256
ess_cert_id_alg = sha256
[req]
distinguished_name = names
[names]
[root]
basicConstraints = critical, CA:true
keyUsage = critical, keyCertSign
[signer]
keyUsage = critical, digitalSignature
extendedKeyUsage = critical, timeStamping
`;

/** While `down`, it answers 503 and drops the connection by turns. */
async function service(name, journal, answer) {
  const state = { down: false };
  let refused = 0;
  const server = createServer(async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    if (state.down) {
      journal.count(`calls refused by the ${name}`);
      return refused++ % 2 ? request.socket.destroy() : response.writeHead(503).end();
    }
    const [type, reply] = await answer(body, state.url);
    response.writeHead(200, { "Content-Type": type }).end(reply);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return Object.assign(state, { url: `http://127.0.0.1:${server.address().port}` });
}

/** An RFC 3161 authority that is all OpenSSL. */
export async function startAuthority(folder, journal) {
  const cwd = join(folder, "authority");
  mkdirSync(cwd);
  writeFileSync(join(cwd, "openssl.cnf"), CONFIG);
  const openssl = (line) => promisify(execFile)("openssl", line.split(" "), { cwd, encoding: "buffer" });
  const certify = (name) =>
    `req -x509 -config openssl.cnf -extensions ${name} -subj /CN=soak-${name} -days 30 -nodes -newkey ec ` +
    `-pkeyopt ec_paramgen_curve:P-256 -keyout ${name}.key -out ${name}.pem`;
  await openssl(certify("root"));
  await openssl(`${certify("signer")} -CA root.pem -CAkey root.key`);
  // Replies take turns, since they share files.
  let turn = Promise.resolve();
  const authority = await service("authority", journal, (query) => {
    turn = turn.then(async () => {
      writeFileSync(join(cwd, "query.tsq"), query);
      const reply = await openssl(
        "ts -reply -config openssl.cnf -signer signer.pem -inkey signer.key -queryfile query.tsq",
      );
      return ["application/timestamp-reply", reply.stdout];
    });
    return turn;
  });
  return Object.assign(authority, { root: readFileSync(join(cwd, "root.pem"), "utf8") });
}

export function startCalendar(journal) {
  let calendar;
  return service("calendar", journal, async (body, url) => {
    calendar ??= new TestCalendar(url);
    const response = await calendar.handle(new Request(`${url}/digest`, { method: "POST", body }));
    const reply = Buffer.from(await response.arrayBuffer());
    journal.record("promise", { digest: body.toString("hex"), reply: reply.toString("hex") });
    return ["application/octet-stream", reply];
  });
}
