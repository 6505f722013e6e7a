/** Without the driver, and without an account. */
import { spawnSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { connectionSettings } from "../../src/account/connections";
import { connect } from "../../src/account/driver";
import { buildProgram } from "../../src/cli/program";
import { folderWith } from "../support/folders";

jest.mock("snowflake-sdk", () => {
  throw new Error("Cannot find package 'snowflake-sdk' imported from driver.js");
});

const ROOT = join(__dirname, "../..");

/** Loaded into every process, the rehearsal's included. It notes each socket and lookup, and the driver. */
const WATCH = `
const note = (what) => require("node:fs").appendFileSync(__dirname + "/seen", what + " ");
const NETWORK = /^(TCP|UDP|TLS|GETADDRINFO|GETNAMEINFO|QUERY|HTTP)/;
require("node:async_hooks").createHook({ init: (_, type) => NETWORK.test(type) && note(type) }).enable();
process.on("exit", () => /snowflake-sdk/.test(Object.keys(require.cache)) && note("driver"));`;

/** Runs each command line. Its last act shows that a socket would be seen. */
const COMMANDS = `
const { main } = require(${JSON.stringify(join(ROOT, "dist/cli"))});
(async () => {
  const codes = [];
  for (const line of process.argv.slice(2)) codes.push(await main(line.split(" ")).then(() => process.exitCode));
  console.error(JSON.stringify(codes));
  require("node:dgram").createSocket("udp4").close();
})();`;

test("without --connection no command opens a socket or loads the driver", () => {
  const sql = `CREATE TABLE d.s.a (id INT); CREATE TABLE d.s.b (id INT); CREATE STREAM d.s.st ON TABLE d.s.a APPEND_ONLY = TRUE;
    CREATE TASK d.s.t WAREHOUSE = w SCHEDULE = '5 MINUTE' AS INSERT INTO b SELECT id FROM st;`;
  const lines = [
    ...["plan a.sql", "survey a.sql", "migrate a.sql --out m --histories 1", "run m --step create --yes"],
    ...["patch a.sql --no-rehearse", "rehearse a.sql --histories 1", "check a.sql m"],
    ...["selftest --schema d.t --warehouse w", "explain", "export-script D"],
  ];
  expect(new Set(lines.map((line) => line.split(" ")[0]))).toEqual(
    new Set(buildProgram().commands.map((it) => it.name())),
  );
  const cwd = folderWith({ "a.sql": sql, "watch.js": WATCH, "commands.js": COMMANDS });
  const NODE_OPTIONS = `--require ${JSON.stringify(join(cwd, "watch.js"))}`;
  const env = { ...process.env, NODE_OPTIONS, SNOWFLAKE_HOME: cwd, SNOWFLAKE_DISABLE_PLATFORM_DETECTION: "true" };
  const { stderr } = spawnSync(process.execPath, ["commands.js", ...lines], { cwd, env, encoding: "utf8" });
  expect(JSON.parse(stderr.trim().split("\n").at(-1))).toEqual(lines.map((line) => (line.startsWith("run") ? 2 : 0)));
  expect(readFileSync(join(cwd, "seen"), "utf8")).toBe("UDPWRAP ");
});

describe("a connection", () => {
  const DEV = '[dev]\naccount = "acme"\npassword = "pässword-5ecret"\n';

  function configure(files: Record<string, string | Buffer>, variables = {}, mode = 0o600) {
    const home = folderWith(files);
    for (const file of Object.keys(files)) chmodSync(join(home, file), mode);
    jest.replaceProperty(process, "env", { SNOWFLAKE_HOME: home, ...variables });
  }
  afterEach(() => jest.restoreAllMocks());

  test("without the driver says how to install it, and has turned off its probes by then", async () => {
    configure({ "connections.toml": DEV });
    await expect(connect("dev", "test")).rejects.toMatchObject({
      name: "UsageError",
      message: expect.stringContaining("npm install snowflake-sdk"),
    });
    expect(process.env.SNOWFLAKE_DISABLE_PLATFORM_DETECTION).toBe("true");
  });

  test.each([
    ["connections.toml before config.toml", { "connections.toml": DEV, "config.toml": "[connections.dev]" }],
    ["config.toml", { "config.toml": DEV.replace("dev", "connections.dev") }],
    ["UTF-16 with CRLF", { "connections.toml": Buffer.from(`\ufeff${DEV.replaceAll("\n", "\r\n")}`, "utf16le") }],
  ])("is read from %s", (_, files) => {
    configure(files);
    expect(connectionSettings("dev")).toEqual({ account: "acme", password: "pässword-5ecret" });
  });

  test("gives way to its own variables, and takes general ones where it is silent", () => {
    const general = { SNOWFLAKE_ACCOUNT: "other", SNOWFLAKE_ROLE: "r", PRIVATE_KEY_PASSPHRASE: "k" };
    configure({ "connections.toml": DEV }, { ...general, SNOWFLAKE_CONNECTIONS_DEV_PASSWORD: "p" });
    expect(connectionSettings("dev")).toEqual({
      account: "acme",
      password: "p",
      role: "r",
      private_key_passphrase: "k",
    });
  });

  test.each([
    [{}, 0o600, /has no connections.toml or config.toml/],
    [{ "connections.toml": DEV.replace("dev", "prod") }, 0o600, /has no connection named dev. It has prod.$/],
    [{ "connections.toml": DEV.replace('5ecret"', "5ecret") }, 0o600, /toml:3:\d+: This is not valid TOML.$/],
    [{ "connections.toml": DEV }, 0o660, /Other users can write to .* Run chmod 600 on it.$/],
  ])("in %j with mode %d is refused", (files, mode, message) => {
    configure(files, {}, mode);
    expect(() => connectionSettings("dev")).toThrow(message);
  });
});
