const js = require("@eslint/js");
const { defineConfig } = require("eslint/config");
const globals = require("globals");
const ts = require("typescript-eslint");

/** Data flows one way: a folder imports only from the rows above its own. */
const LAYERS = [
  ["src/util"],
  ["src/sql"],
  ["src/dialect"],
  ["src/catalog"],
  ["src/input"],
  ["src/findings"],
  ["src/ir"],
  ["src/snowflake"],
  ["src/check"],
  ["src/normalize"],
  ["src/prove"],
  ["transforms"],
  ["src/emit"],
  ["src/convert"],
  ["src/plan"],
  ["src/rehearse"],
  ["src/scripts"],
  ["src/report", "src/patch"],
  ["src/account"],
  ["src/config"],
  ["src/api"],
  ["src/cli"],
];

/**
 * The rehearsal runs the original text, never the analysed form, and so stays a second opinion. It takes the answer as
 * data, and calls only the parity query, which it tests. Its replay also asks for the columns of views and CTAS tables.
 */
const INDEPENDENT = {
  "src/rehearse":
    "ir/|check/|normalize/|prove/|transforms/|convert/|snowflake/(?!parameters$)|emit/(?!types$|parity)|plan/(?!(replay/)?types$)",
  "src/plan/replay":
    "ir/(?!columns$)|check/|normalize/|prove/|transforms/|convert/|snowflake/|emit/|(?!graph$|types$)[\\w-]+$",
};

const restricting = (folder, depth, files) => {
  const banned = LAYERS.slice(depth)
    .flat()
    .filter((other) => !folder.startsWith(other));
  const names = banned.map((other) => other.replace("src/", "")).join("|");
  const patterns = [
    {
      regex: `^(\\.\\./)+(src/)?((${names})/|api(\\.js)?$)`,
      message: `${folder} imports only from the layers above it (docs/architecture.md).`,
    },
  ];
  if (INDEPENDENT[folder])
    patterns.push({
      regex: `^(\\.\\./)+(${INDEPENDENT[folder]})`,
      message: `${folder} imports nothing that derives the answer.`,
    });
  return { files, rules: folder === "src/cli" ? {} : { "no-restricted-imports": ["error", { patterns }] } };
};

const layering = [
  ...LAYERS.flatMap((row, depth) =>
    row.map((folder) => restricting(folder, depth, [`${folder}/**/*.ts`, `${folder}.ts`])),
  ),
  restricting(
    "src/plan/replay",
    LAYERS.findIndex((row) => row.includes("src/plan")),
    ["src/plan/replay/*.ts"],
  ),
];

module.exports = defineConfig(
  { ignores: ["dist", "coverage", "__tests__/fixtures", "examples"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ["src/**/*.ts", "transforms/**/*.ts"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/consistent-type-imports": ["error", { disallowTypeAnnotations: false }],
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }],
      "@typescript-eslint/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
    },
  },
  { files: ["__tests__/**/*.ts"], extends: [ts.configs.recommended], languageOptions: { globals: globals.jest } },
  layering,
);
