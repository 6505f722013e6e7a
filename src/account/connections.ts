/** Finds a connection's settings where the snow CLI finds them. No message here quotes a value. */
import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parse, TomlError } from "smol-toml";
import { requireText } from "../input/files";
import { UsageError } from "../util/errors";
import { listOf } from "../util/wording";

/** By the names that the TOML files use, such as `private_key_file`. */
export type Settings = Readonly<Record<string, unknown>>;

const isTable = (value: unknown): value is Settings => typeof value === "object" && value !== null;

function configFolder(): string {
  const { SNOWFLAKE_HOME, XDG_CONFIG_HOME } = process.env;
  const home = SNOWFLAKE_HOME || join(homedir(), ".snowflake");
  if (SNOWFLAKE_HOME || existsSync(home)) return home;
  if (process.platform === "win32") return join(homedir(), "AppData", "Local", "snowflake");
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support", "snowflake");
  return join(XDG_CONFIG_HOME || join(homedir(), ".config"), "snowflake");
}

function readToml(path: string): Settings {
  const { text } = requireText(path);
  // Whoever can write the file can send the login to a host of their own.
  if (process.platform !== "win32" && statSync(path).mode & 0o022)
    throw new UsageError(`Other users can write to ${path}, so it was not used. Run chmod 600 on it.`);
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The error's own message shows the lines around it, which may hold a password.
    throw new UsageError(`${path}:${error.line}:${error.column}: This is not valid TOML.`);
  }
}

function fromEnvironment(prefix: string): [string, string][] {
  return Object.entries(process.env).flatMap(([key, value]) =>
    key.startsWith(prefix) && value ? [[key.slice(prefix.length).toLowerCase(), value] as [string, string]] : [],
  );
}

/** The settings that a variable such as SNOWFLAKE_PASSWORD gives, where the connection has none. */
const GENERIC = /^(account|user|password|token|authenticator|private_key_\w+|role|warehouse|database|schema)$/;

export function connectionSettings(name: string): Settings {
  const folder = configFolder();
  const path = ["connections.toml", "config.toml"].map((file) => join(folder, file)).find(existsSync);
  if (!path)
    throw new UsageError(`${folder} has no connections.toml or config.toml. \`snow connection add\` writes one.`);
  const tables = path.endsWith("config.toml") ? readToml(path).connections : readToml(path);
  const connections = new Map(Object.entries(isTable(tables) ? tables : {}).filter(([, value]) => isTable(value)));
  if (!connections.has(name))
    throw new UsageError(
      `${path} has no connection named ${name}. It has ${listOf([...connections.keys()]) || "none"}.`,
    );
  return {
    private_key_passphrase: process.env.PRIVATE_KEY_PASSPHRASE,
    ...Object.fromEntries(fromEnvironment("SNOWFLAKE_").filter(([key]) => GENERIC.test(key))),
    ...(connections.get(name) as Settings),
    ...Object.fromEntries(fromEnvironment(`SNOWFLAKE_CONNECTIONS_${name.toUpperCase()}_`)),
  };
}
