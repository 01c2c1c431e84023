import { moderatePost } from "../../actions/posts.js";
import { adminRoutes } from "../../contract/admin-routes.js";
import { signToken } from "../../core/tokens.js";
import type { Engine } from "../../engine.js";
import { requireAccount } from "../../feeds/directory.js";
import { listPage } from "../../feeds/list-page.js";
import { readStatus } from "../../jobs/status.js";
import { tenants } from "../../postgres/lists.js";
import { eraseTenant } from "../../postgres/tenants.js";
import type { Router } from "../router.js";

export function addAdminRoutes(router: Router, engine: Engine): void {
  router(adminRoutes, {
    async createToken({ caller: { tenant }, body }) {
      if (body.account !== undefined) await requireAccount(engine, tenant, body.account);
      return signToken(engine.settings.serverKey[0] as string, { ...body, tenant: tenant.name });
    },
    getStatus: () => readStatus(engine),
    moderatePost: ({ caller, params }) => moderatePost(engine, caller, params.id),
    listTenants: ({ query }) =>
      listPage(
        engine,
        { scope: ["tenants"], rows: tenants, of: [], select: async (rows) => rows.map(({ name }) => ({ id: name })) },
        query,
      ),
    async eraseTenant({ params }) {
      await engine.commit(eraseTenant, { name: params.id });
    },
  });
}
