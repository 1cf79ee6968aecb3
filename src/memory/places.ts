import { DOMAIN, GOVERNANCE, isWithin, PERSON, SCOPE, SOURCES, TRANSIT, WORKBENCH } from "./layout.js";

export type Place = "scope" | "raw" | "domain" | "person" | "transit" | "workbench" | "governance" | "source" | "other";

/** What a path is to the reference rules. The file need not exist. */
export function placeOf(path: string): Place {
  const parts = path.split("/");
  if (parts[0] === GOVERNANCE) return "governance";
  if (parts[0] === SOURCES) return "source";
  if (isWithin(path, WORKBENCH) && !isWithin(path, TRANSIT)) return "workbench";
  if (parts.includes("_raw")) return "raw";
  if (isWithin(path, TRANSIT)) return "transit";
  if (parts[0] === SCOPE) return "scope";
  if (parts[0] === DOMAIN) return "domain";
  return parts[0] === PERSON ? "person" : "other";
}

const NODE_PLACES: readonly Place[] = ["scope", "domain", "person", "transit", "governance"];

export const isNodePath = (path: string): boolean => path.endsWith(".md") && NODE_PLACES.includes(placeOf(path));

export const clusterOf = (path: string): string => (isWithin(path, TRANSIT) ? TRANSIT : path.split("/", 2).join("/"));

/** The last part of a path, without ".md". */
export const titleOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1).replace(/\.md$/, "");
