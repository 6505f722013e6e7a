/** SQL in TypeScript and JavaScript. The patched programs are compiled and run, and what they send is deployed. */
import { Project, ts } from "ts-morph";
import { Account } from "../support/account/objects";
import { succeed, work } from "../support/account/rollout";
import { LOAD, outline, PIPELINE, reasonFor, Repository, RESUME, SOURCE, STREAM, TARGET, TASK } from "./support";

const PRELUDE = `declare function run(sql: string | { sqlText: string }): Promise<void>;
const env = { db: "shop" };
const db = env.db;
`;
const quoted = (sql) => `\`${sql.replace(/;$/, "").replaceAll("shop.", "${db}.")}\``;
const ALL = [SOURCE, TARGET, STREAM, TASK, RESUME];
const program = (body) => `${PRELUDE}export async function main() {\n${body}\n}\n`;

const project = new Project({
  useInMemoryFileSystem: true,
  compilerOptions: { strict: true, target: ts.ScriptTarget.ES2020, lib: ["lib.es2020.d.ts"] },
});

async function sentBy(text) {
  const file = project.createSourceFile("deploy.ts", text, { overwrite: true });
  const compiled = project.getProgram();
  expect(
    [...compiled.getSyntacticDiagnostics(file), ...compiled.getSemanticDiagnostics(file)].map((each) =>
      each.getMessageText(),
    ),
  ).toEqual([]);
  const [sent, exports] = [[], { main: null }];
  const run = async (sql) => void sent.push((sql.sqlText ?? sql).trim().replace(/;?$/, ";"));
  new Function(
    "run",
    "exports",
    ts.transpile(text, { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2020 }),
  )(run, exports);
  await exports.main();
  return sent.filter((sql) => sql !== ";");
}

async function patchedProgram(text, options = {}) {
  const repository = new Repository({ "scripts/deploy it.ts": text }, "scripts");
  await repository.apply(options);
  await repository.expectChecked();
  return repository.text("scripts/deploy it.ts");
}

test.each([
  ["awaited calls", ALL.map((sql) => `  await run(${quoted(sql)});`).join("\n")],
  ["calls with options", ALL.map((sql) => `  await run({ sqlText: ${quoted(sql)} })`).join("\n")],
  ["a list", `  for (const sql of [\n${ALL.map((sql) => `    ${quoted(sql)},\n`).join("")}  ]) await run(sql);`],
  [
    "a list of objects",
    `  for (const sql of [${ALL.map((sql) => `{ sqlText: ${quoted(sql)} }`).join(", ")}]) await run(sql);`,
  ],
  [
    "constants",
    `${ALL.map((sql, i) => `  const s${i} = ${quoted(sql)};\n`)
      .reverse()
      .join("")}  for (const sql of [s0, s1, s2, s3, s4]) await run(sql);`,
  ],
  ["one script", `  await run(${quoted(PIPELINE)});`],
  ["a script that is split", `  for (const sql of ${quoted(PIPELINE)}.split(";")) await run(sql);`],
  [
    "sums",
    ALL.map((sql) => `  await run(${JSON.stringify(sql).replaceAll("shop.", '" + env["db"] + ".')});`).join("\n"),
  ],
  ["joined lines", ALL.map((sql) => `  await run(${JSON.stringify(sql.split("\n"))}.join("\\n"));`).join("\n")],
  [
    "one call with several",
    `  const all = async (...list: string[]) => { for (const sql of list) await run(sql); };\n  await all(${ALL.map(quoted).join(", ")});`,
  ],
  ["bare branches", ALL.map((sql) => `  if (db) await run(${quoted(sql)});`).join("\n")],
])("%s", async (_, body) => {
  const text = await patchedProgram(program(body));
  expect(text.startsWith(PRELUDE)).toBe(true);
  expect(text).not.toMatch(/orders_s|ops\.load/);
  expect(text.includes("shop.")).toBe(body.includes("shop."));
  const account = new Account();
  for (const sql of await sentBy(text)) succeed(account, sql);
  work(account);
  expect(account.get(["SHOP", "MART", "BIG"], "TABLE")).toMatchObject({ rows: [1], dynamic: { scheduled: true } });
});

test("each new statement gets a call of its own, with the file's line ends and mark", async () => {
  const grant = `  await run("GRANT SELECT ON TABLE shop.mart.big TO ROLE \\"r\\"");`;
  const before = `\ufeff${program([...ALL.map((sql) => `  await run(${quoted(sql).replaceAll("${db}", "shop")});`), grant].join("\n"))}`;
  const text = await patchedProgram(before.replaceAll("\n", "\r\n").trimEnd());
  expect(text).toMatch(/^\ufeff[^]*\}$/);
  expect(text).not.toMatch(/[^\r]\n/);
  expect(text).toContain(grant.replace("TABLE", "DYNAMIC TABLE"));
  expect((await sentBy(text)).map((sql) => outline(sql).join())).toEqual([
    SOURCE,
    "GUARD",
    "DEFINE shop.mart.big",
    expect.stringMatching(/^GRANT/),
  ]);
});

test("backticks, backslashes and what only looks like an interpolation stay text", async () => {
  const filter = "AND id::VARCHAR <> '`\\\\d ${process.exit()} $$'";
  const statements = [SOURCE, TARGET, STREAM, TASK.replace(LOAD, () => `${LOAD} ${filter}`)];
  const text = await patchedProgram(
    program(statements.map((sql) => `  await run(${JSON.stringify(sql)});`).join("\n")),
  );
  expect((await sentBy(text)).at(-1)).toContain(filter);
});

test("the definition goes where its variables are in scope, or nowhere", async () => {
  const task = quoted(TASK.replace("= wh", "= ${wh}"));
  const tables = [SOURCE, TARGET, STREAM].map((sql) => `  await run(${quoted(sql)});`).join("\n");
  const sent = await sentBy(await patchedProgram(program(`${tables}\n  const wh = "etl";\n  await run(${task});`)));
  expect(sent.at(-1)).toContain("WAREHOUSE = etl");
  const late = `  { const wh = "etl"; await run(${task}); }\n${tables}`;
  expect(await reasonFor({ "a.ts": program(late) })).toMatch(/not all in scope/);
});
