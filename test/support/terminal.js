import { spawn } from "node:child_process";
import { once } from "node:events";
import { COC, cleanEnv, eventually, later } from "./cli.js";

// Relays a pseudo-terminal. SIGTERM to the relay is SIGKILL to the program.
const RELAY = `
import os, pty, select, signal, sys
pid, fd = pty.fork()
if pid == 0:
    os.execv(sys.argv[1], sys.argv[1:])
signal.signal(signal.SIGTERM, lambda *_: os.kill(pid, signal.SIGKILL))
while True:
    source = select.select([fd, 0], [], [])[0][0]
    try:
        data = os.read(source, 65536)
    except OSError:
        break
    if not data:
        break
    os.write(1 if source == fd else fd, data)
os.close(fd)
code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
sys.exit(code if code >= 0 else 128 - code)
`;

/** Runs `coc` on a real pseudo-terminal. `type` sends exactly its text. `done` gives `{ code, output }`. */
export function atTerminal(desk, args, { env } = {}) {
  const child = spawn("python3", ["-c", RELAY, process.execPath, COC, ...args], {
    cwd: desk.folder,
    env: { ...cleanEnv(), ...desk.env, ...env },
  });
  let output = "";
  let position = 0;
  let closed = false;
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      output += text;
    });
  }
  child.stdin.on("error", () => {});
  const done = once(child, "close").then(([code]) => {
    closed = true;
    return { code, output };
  });
  const kill = () => child.kill("SIGTERM");
  later(kill);

  /** Waits for a RegExp after the last match, and gives all output so far. */
  const waitFor = (pattern) =>
    eventually(() => {
      const match = pattern.exec(output.slice(position));
      if (!match && closed) throw new Error(`It exited before printing ${pattern}:\n${output}`);
      if (match) position += match.index + match[0].length;
      return match && output;
    });
  return { waitFor, type: (text) => child.stdin.write(text), kill, done };
}
