/// <reference path="./bbs-signatures.d.ts" />

// Users have no types for the library, so no exported type may lead to this file.

export const ciphersuite = "BLS12-381-SHA-256";

/** Setting the curve up is slow, so it is loaded only by what uses it. */
export const loadBbs = () => import("@digitalbazaar/bbs-signatures");
