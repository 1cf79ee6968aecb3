// It takes Base's id, so that the tests reach the predeploy address as users do.
module.exports = { networks: { hardhat: { chainId: 8453, hardfork: "cancun" } } };
