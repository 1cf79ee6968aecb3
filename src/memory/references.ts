import { quote } from "../protocol/errors.js";
import type { Catalog, NodeInfo } from "./catalog.js";
import { isId } from "./contract.js";
import { type Link, linkOf, linksIn } from "./links.js";
import { folded } from "./names.js";
import { clusterOf, isNodePath, placeOf, titleOf } from "./places.js";
import { Refusal } from "./refusal.js";
import type { Vault } from "./vault.js";

const isUrl = (target: string): boolean => /^https?:\/\//i.test(target);

function topologyFault(from: string, to: string): string | undefined {
  const [source, target] = [placeOf(from), placeOf(to)];
  if (target === "workbench") return "is Workbench scratch or working memory, which is never evidence. Cite its source";
  if (source === "domain" && target === "raw")
    return "is a raw record, which a Domain node may not cite. Cite a Scope node that does";
  if (source === "scope" && (target === "scope" || target === "raw") && clusterOf(from) !== clusterOf(to))
    return "is in another scope. Put what both need in a Domain node, and cite that";
  return undefined;
}

/** As in Obsidian, a link may give a file's name, its whole path or the end of its path, in any case. */
function filesFor(catalog: Catalog, target: string): string[] {
  const name = target.replace(/\.md$/, "");
  if (!target.includes("/")) {
    const nodes = [target, name].map((each) => catalog.nodePaths(each)).find((paths) => paths.length > 0);
    return nodes ?? catalog.named(name);
  }
  const key = (path: string) => folded(`/${path.replace(/\.md$/, "")}`);
  const paths = catalog.named(titleOf(target)).filter((path) => key(path).endsWith(key(target)));
  const whole = paths.filter((path) => key(path) === key(target));
  return whole.length > 0 ? whole : paths;
}

/** Checks a node's outgoing references as from `node.path`, where it need not be yet. */
export async function referenceReport(
  vault: Vault,
  catalog: Catalog,
  node: Pick<NodeInfo, "path" | "body" | "derivedFrom">,
): Promise<{ violations: string[]; dangling: string[] }> {
  const violations = new Set<string>();
  const dangling = new Set<string>();
  const fault = (target: string, why: string) => void violations.add(`The reference ${quote(target)} ${why}.`);

  /** Returns the path that the link means, if there is one. */
  const check = ({ target }: Link): string | undefined => {
    if (isUrl(target) || folded(target) === folded(titleOf(node.path))) return isUrl(target) ? undefined : node.path;
    const [found, ...others] = filesFor(catalog, target);
    if (others.length > 0) return fault(target, `fits ${others.length + 1} files. Rename one, or give the whole path`);
    const path = found ?? (target.includes("/") ? target : undefined);
    try {
      if (found === undefined && !(path && vault.exists(path))) dangling.add(target);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      for (const violation of error.violations) violations.add(violation);
      return undefined;
    }
    const isItself = path !== undefined && isNodePath(path) && titleOf(path) === titleOf(node.path);
    const why = path === undefined || isItself ? undefined : topologyFault(node.path, path);
    if (why) fault(target, why);
    return path;
  };

  for (const link of new Map(linksIn(node.body).map((each) => [each.target, each])).values()) check(link);
  for (const edge of node.derivedFrom) {
    const inside = /^\[\[([^\]\n]+)\]\]$/.exec(edge)?.[1];
    if (inside === undefined) {
      if (isId(edge)) check({ target: edge });
      else if (!isUrl(edge)) fault(edge, "cannot be in derived-from. Give a node's id, a URL or [[path#anchor]]");
      continue;
    }
    const link = linkOf(inside);
    const path = check(link);
    if (path === undefined) continue;
    if (isNodePath(path)) fault(edge, "is a node. In derived-from, give its bare id");
    if (placeOf(path) === "raw" && !/^[1-9]\d*$/.test(link.anchor ?? ""))
      fault(edge, "cites a raw record without a round. Add its number, as in [[path#3]]");
  }
  return { violations: [...violations], dangling: [...dangling] };
}
