import { logChange, write } from "./write.js";

/** For a write's body: sets `of_tenant` to the number of the tenant named `w.tenant`. */
export const FIND_OR_MAKE_TENANT = /* sql */ `
    select number into of_tenant from fanline.tenants where name = w.tenant;
    if not found then
      insert into fanline.tenants (name) values (w.tenant) returning number into of_tenant;
    end if;`;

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
