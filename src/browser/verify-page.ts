import type { Job, News, Verdict } from "./messages.js";

const byId = <Element extends HTMLElement>(id: string): Element => document.getElementById(id) as Element;
const [file, did, key, nonce, roots] = [
  byId<HTMLInputElement>("file"),
  byId<HTMLInputElement>("did"),
  byId<HTMLInputElement>("key"),
  byId<HTMLInputElement>("nonce"),
  byId<HTMLInputElement>("roots"),
];
const [drop, progress, result] = [byId("drop"), byId<HTMLProgressElement>("progress"), byId("result")];

let checker: Worker | undefined;
let last: Job["subject"] | undefined;

/** Children that are strings become text nodes, so nothing in a file is ever read as HTML. */
function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function show({ tone, title, detail, rows }: Verdict): void {
  checker?.terminate();
  progress.hidden = true;
  const pairs = rows.flatMap(([label, text]) => [element("dt", "", label), element("dd", "", text)]);
  result.replaceChildren(element("div", `notice ${tone}`, element("strong", "", title), element("span", "", detail)));
  if (pairs.length > 0) result.append(element("dl", "card pairs", ...pairs));
  result.scrollIntoView({ block: "nearest" });
}

function check(subject: Job["subject"] | undefined): void {
  if (!subject) return;
  last = subject;
  // An earlier verdict must not stand, or arrive, beside a new file.
  checker?.terminate();
  result.replaceChildren();
  progress.hidden = false;
  progress.removeAttribute("value");
  checker = new Worker("/assets/checker.js");
  checker.onerror = () =>
    show({
      tone: "warn",
      title: "Not checked",
      detail: 'The checker could not run in this browser. Use "coc verify".',
      rows: [],
    });
  checker.onmessage = ({ data }: MessageEvent<News>) => {
    if ("verdict" in data) return show(data.verdict);
    if (data.share !== undefined) progress.value = data.share;
    result.textContent = `${data.entries.toLocaleString("en")} entries so far`;
  };
  checker.postMessage({ subject, key: key.value.trim(), nonce: nonce.value, roots: roots.files?.[0] } satisfies Job);
}

// Cleared first, so that choosing the same file again after an edit checks it again.
file.onclick = () => {
  file.value = "";
};
file.onchange = () => check(file.files?.[0]);
for (const input of [key, nonce, roots]) input.onchange = () => check(last);
byId("ask").onsubmit = (event) => {
  event.preventDefault();
  check(did.value.trim());
};
document.ondragover = (event) => {
  event.preventDefault();
  drop.classList.add("over");
};
document.ondragleave = () => drop.classList.remove("over");
document.ondrop = (event) => {
  event.preventDefault();
  drop.classList.remove("over");
  check(event.dataTransfer?.files[0]);
};
// A link fills the field, but only the reader starts a check: it sends requests to the DID's host.
did.value = new URLSearchParams(location.search).get("did") ?? "";
