import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { createWalletClient, custom, publicActions } from "viem";
import { listen } from "../../support/loopback.js";

export const PREDEPLOY = "0x4200000000000000000000000000000000000021";
const chain = { id: 8453, name: "local" };
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** The published EAS bytecode in Hardhat's EVM: at the predeploy address, and a second one at `other`. */
export async function startEvm() {
  if (!existsSync(here("node_modules/hardhat")))
    throw new Error('The EVM is not installed. Run "npm ci --prefix test/interop/evm --ignore-scripts".');
  const require = createRequire(import.meta.url);
  process.env.HARDHAT_CONFIG = here("hardhat.config.cjs");
  const { provider } = require("hardhat").network;
  const artifact = (name) =>
    require(`@ethereum-attestation-service/eas-contracts/artifacts/contracts/${name}.sol/${name}.json`);
  const [account] = await provider.send("eth_accounts");
  const client = createWalletClient({ account, chain, transport: custom(provider) }).extend(publicActions);
  const deploy = async (name, args) => {
    const hash = await client.deployContract({ ...artifact(name), args });
    return (await client.getTransactionReceipt({ hash })).contractAddress;
  };
  const other = await deploy("EAS", [await deploy("SchemaRegistry", [])]);
  await provider.send("hardhat_setCode", [PREDEPLOY, await client.getCode({ address: other })]);

  /** A loopback URL. `answers` replaces some methods' results. */
  const serve = (answers = {}) =>
    listen(async (_, body, response) => {
      const { id, method, params } = JSON.parse(body);
      const reply = await Promise.resolve(answers[method] ?? provider.send(method, params)).then(
        (result) => ({ result }),
        ({ code = -32000, message }) => ({ error: { code, message } }),
      );
      response.setHeader("Content-Type", "application/json").end(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
    });
  return { provider, client, other, serve, abi: artifact("EAS").abi };
}
