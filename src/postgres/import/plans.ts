/** Makes a step's plan, and reads back what it found. */
import { numberNames } from "./accounts.js";
import { FAILURES, type PlanOptions, SKIPS, type Step } from "./step.js";
import type { Workspace } from "./workspace.js";

export interface Places {
  after: number;
  upto: number;
}

export interface Plan extends Places {
  /** The rows to write, which lie between the places. */
  rows: number;
  /** Where the rows lie that may be written in any order. */
  independent: Places | undefined;
  /** How many rows have each verdict. */
  verdicts: Map<string, number>;
}

export interface StagedNotice {
  line: number;
  failed: boolean;
  reason: string;
  given: string | null;
}

interface Group {
  verdict: string | null;
  rows: number;
  places: Places;
  independent: Places | null;
}

const NOTICES_PER_SKIP = 10;
const NOTICE_PAGE = 1000;
const NOTICE_PAGE_BYTES = 4_000_000;

export async function makePlan(workspace: Workspace, step: Step, options: PlanOptions): Promise<Plan> {
  await workspace.run(step.plan(options));
  const placesWhere = (condition: string): string => `case when bool_or(${condition}) then json_build_object(
    'after', min(place) filter (where ${condition}) - 1, 'upto', max(place) filter (where ${condition})) end`;
  const groups = await workspace.query<Group>(/* sql */ `
    select verdict, count(*)::float8 as rows, ${placesWhere("true")} as places,
      ${placesWhere(step.independent ?? "false")} as independent
    from work.${step.name}_plan group by verdict`);
  const { rows = 0, places, independent } = groups.find(({ verdict }) => verdict === null) ?? {};
  if (rows > 0) await workspace.run([`create index on work.${step.name}_plan (place)`]);
  const verdicts = new Map(groups.flatMap(({ verdict, rows }) => (verdict ? [[verdict, rows] as const] : [])));
  return { rows, after: 0, upto: 0, ...places, independent: independent ?? undefined, verdicts };
}

/** Makes `work.names`, and gives the options for the plans that read it. */
export async function resolveNames(workspace: Workspace, options: PlanOptions): Promise<PlanOptions> {
  await workspace.run(numberNames(options));
  const found = await workspace.query(
    "select where exists (select from work.names where posted) or exists (select from work.post where id is not null)",
  );
  return { ...options, postsMayExist: found.length > 0 };
}

/** Notes the first few rows that are skipped for each reason, and gives how many there are in all. */
export async function noteSkips(workspace: Workspace, step: Step, plan: Plan): Promise<[string, number][]> {
  const skips: [string, number][] = [];
  for (const [verdict, reason] of Object.entries(SKIPS)) {
    const rows = plan.verdicts.get(verdict);
    if (!rows) continue;
    skips.push([reason, rows]);
    await workspace.query(
      `insert into work.notice select line, false, $2 from work.${step.name}_plan
      where verdict = $1 order by line limit ${NOTICES_PER_SKIP}`,
      [verdict, reason],
    );
  }
  return skips;
}

/** Notes every row that fails, and gives how many do. */
export async function noteFailures(workspace: Workspace, step: Step, plan: Plan): Promise<number> {
  let failed = 0;
  for (const [verdict, reason] of Object.entries(FAILURES)) {
    const rows = plan.verdicts.get(verdict);
    if (!rows) continue;
    failed += rows;
    await workspace.query(
      `insert into work.notice select line, true, $2, ${step.given}
      from work.${step.name}_plan p join work.${step.name} s using (line) where verdict = $1`,
      [verdict, reason],
    );
  }
  return failed;
}

/** In the order of the input. */
export async function* readNotices(workspace: Workspace): AsyncGenerator<StagedNotice> {
  await workspace.run(["create index on work.notice (line)"]);
  for (let after: number | undefined = -1; after !== undefined;) {
    const page: StagedNotice[] = await workspace.query(
      /* sql */ `
      select line::float8, failed, reason, given from (
        select *, sum(octet_length(given)) over (order by line rows unbounded preceding exclude current row) as bytes
        from (select * from work.notice where line > $1 order by line limit ${NOTICE_PAGE}) next
      ) sized where coalesce(bytes, 0) < ${NOTICE_PAGE_BYTES} order by line`,
      [after],
    );
    yield* page;
    after = page.at(-1)?.line;
  }
}
