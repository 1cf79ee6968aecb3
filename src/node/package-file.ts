import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** A file of this package, found by the package's own name so that it works from source, a bundle or an install. */
export function packageFile(path: string): string {
  return join(dirname(createRequire(import.meta.url).resolve("coc-registry/package.json")), path);
}
