import { logChange, write } from "./write.js";

/** Cuts the tenant's rows off from its name, which hides them all at once and leaves the name free. */
export const eraseTenant = write<{ name: string }>({
  name: "erase_tenant",
  fields: "name text",
  declare: "erased int;",
  body: /* sql */ `
    update fanline.tenants set name = null where name = w.name returning number into erased;
    exit write when not found;
    insert into fanline.outbox (job, data) values ('purge-tenant', json_build_object('tenant', erased));
    ${logChange("'tenant', w.name")}`,
});
