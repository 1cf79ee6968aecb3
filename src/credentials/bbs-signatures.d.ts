// The library ships no types. This is the part of it that is used.
declare module "@digitalbazaar/bbs-signatures" {
  interface Suite {
    ciphersuite: string;
  }
  interface Signed extends Suite {
    publicKey: Uint8Array;
    header: Uint8Array;
  }
  interface Listed extends Signed {
    messages: Uint8Array[];
  }
  interface Shown {
    presentationHeader: Uint8Array;
    disclosedMessageIndexes: number[];
  }
  export function generateKeyPair(input: Suite): Promise<{ secretKey: Uint8Array; publicKey: Uint8Array }>;
  export function secretKeyToPublicKey(input: Suite & { secretKey: Uint8Array }): Promise<Uint8Array>;
  export function sign(input: Listed & { secretKey: Uint8Array }): Promise<Uint8Array>;
  export function verifySignature(input: Listed & { signature: Uint8Array }): Promise<boolean>;
  export function deriveProof(input: Listed & Shown & { signature: Uint8Array }): Promise<Uint8Array>;
  export function verifyProof(
    input: Signed & Shown & { proof: Uint8Array; disclosedMessages: Uint8Array[] },
  ): Promise<boolean>;
}
