import type { ConnectRouter } from "@connectrpc/connect";
import { SqlService } from "../../../gen/ferry/v1/sql_pb.js";
import type { ServiceFor } from "../../calls/bounded.js";
import { Statements } from "../../statements/statements.js";
import { callOf, callOptions } from "./interceptor.js";

/** Serves `ferry.v1.SqlService`, over the tables of a `PlanService`. */
export function addSqlRoutes(router: ConnectRouter, serviceFor: ServiceFor): void {
  router.service(SqlService, {
    async planSql({ sql, parameters }, context) {
      const statements = new Statements(serviceFor(callOf(context)), callOptions(context));
      const { plan } = await statements.planSql({ sql, parameters });
      return { plan: { encoding: { case: "binary", value: plan } } };
    },
  });
}
