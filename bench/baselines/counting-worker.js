// The real Worker, with each object counting the rows that SQLite says it wrote.

import worker, { AgentChain as Real } from "../../dist/worker.js";

export { RegistrationGate } from "../../dist/worker.js";

let rows = 0;

export class AgentChain extends Real {
  constructor(context, env) {
    const { sql } = context.storage;
    const exec = sql.exec.bind(sql);
    sql.exec = (query, ...values) => {
      const cursor = exec(query, ...values);
      rows += cursor.rowsWritten;
      return cursor;
    };
    super(context, env);
  }

  alarm() {}
}

export default {
  fetch: (request, ...rest) => (request.url.endsWith("/rows") ? Response.json(rows) : worker.fetch(request, ...rest)),
};
