export interface Link {
  target: string;
  anchor?: string;
}

/** Reads what stands between "[[" and "]]". In a table the bar before a label is escaped. */
export function linkOf(inside: string): Link {
  const [target = "", anchor] = (inside.split(/\\?\|/, 1)[0] as string).split("#", 2);
  return { target: target.trim(), anchor: anchor?.trim() };
}

function withoutFences(body: string): string {
  let open: string | undefined;
  const lines = body.split("\n").map((line) => {
    const [start = "", fence] = /^[ \t>]*(`{3,}|~{3,})/.exec(line) ?? [];
    const rest = line.slice(start.length);
    if (open) {
      if (fence?.startsWith(open) && rest.trim() === "") open = undefined;
      return "";
    }
    if (!fence || (fence.startsWith("`") && rest.includes("`"))) return line;
    open = fence;
    return "";
  });
  return lines.join("\n");
}

/** A code span runs from some backticks to the next run of just as many. */
function withoutSpans(paragraph: string): string {
  const parts = paragraph.split(/(`+)/);
  const last = new Map(parts.map((part, at) => [part, at]));
  let text = "";
  for (let at = 0; at < parts.length; at++) {
    const part = parts[at] as string;
    if (at % 2 === 1 && (last.get(part) as number) > at) {
      at = parts.indexOf(part, at + 1);
      text += "\n";
    } else text += part;
  }
  return text;
}

/** The links and embeds of a body, outside code. It takes time in proportion to the body, whatever that holds. */
export function linksIn(body: string): Link[] {
  if (!body.includes("[[")) return [];
  const prose = withoutFences(body)
    .split(/\n[ \t]*\n/)
    .map(withoutSpans)
    .join("\n");
  return [...prose.matchAll(/\[\[([^\]\n]*)(\]\])?/g)]
    .filter(([, , closed]) => closed)
    .map(([, inside = ""]) => linkOf(inside.split("[[").at(-1) as string))
    .filter(({ target }) => target !== "");
}
