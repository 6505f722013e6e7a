/** One instance of a module: its variables, locals, resources and the modules that it calls. */
import { posix } from "node:path";
import { joinedText } from "../../sql/source-map";
import { ensure } from "../../util/collections";
import { HclScope, type HclNames } from "./expressions";
import { Fields } from "./fields";
import type { Folder, Folders } from "./folders";
import type { HclBlock, Node, Texts } from "./hcl";
import {
  constant,
  entryOf,
  isCollection,
  mapOf,
  stringOf,
  textOf,
  unknown,
  varies,
  varying,
  type Collection,
  type Text,
  type HclValue,
} from "./values";

/** One instance of a `resource` block. */
export interface Resource {
  readonly block: HclBlock;
  readonly module: Module;
  readonly type: string;
  /** Such as `module.orders.snowflake_task.load`. */
  readonly address: string;
  readonly fields: Fields;
}

/** The instances of a block by key, and what a reader must be told about their number. */
interface Instances {
  readonly scopes: ReadonlyMap<string, HclScope>;
  readonly doubt?: string;
}

const MOST_INSTANCES = 1000;

export class Module implements HclNames {
  readonly texts: Texts;
  private readonly scope: HclScope;
  private readonly values = new Map<string, HclValue | undefined>();
  private readonly instances = new Map<HclBlock, Instances>();
  private readonly children = new Map<HclScope | HclBlock, Module>();

  constructor(
    private readonly folders: Folders,
    readonly folder: Folder,
    private readonly call?: { readonly parent: Module; readonly fields: Fields; readonly address: string },
  ) {
    this.texts = folders.texts;
    this.scope = new HclScope(this);
  }

  get prefix(): string {
    return this.call ? `${this.call.address}.` : "";
  }

  private get root(): Module {
    return this.call?.parent.root ?? this;
  }

  readonly report: HclNames["report"] = (message, at) => this.folders.report(message, at);
  readonly spend: HclNames["spend"] = (steps) => this.folders.spend(steps);

  /** Terraform runs in the root module's folder. */
  file(path: string, at: number): Text | undefined {
    const file = this.folders.file(this.root.folder, path, at);
    return file && textOf([{ text: file.text, at: this.texts.add(file), verbatim: true }]);
  }

  template(path: string, at: number): Node | undefined {
    const file = this.folders.file(this.root.folder, path, at);
    const template = file && this.texts.template(file);
    if (template === null) this.report(`${path} was not read: it does not parse as a template.`, at);
    return template ?? undefined;
  }

  /** Each member is worked out once, when it is asked for. One that refers to itself is not known. */
  private lazily(owner: string, make: Collection["get"]): Collection {
    const get = (name: string) => {
      const key = `${owner}.${name}`;
      if (!this.values.has(key)) this.values.set(key, undefined).set(key, make(name));
      return this.values.get(key);
    };
    return { kind: "map", keys: [], get };
  }

  named(root: string, at: number): HclValue {
    return this.lazily(root, (name) => this.member(root, name, at));
  }

  private member(root: string, name: string, at: number): HclValue | undefined {
    if (root === "var") return this.variable(name, at);
    if (root === "local") return this.local(name);
    if (root === "path") {
      const folder = name === "module" ? posix.relative(this.root.folder.path, this.folder.path) : "";
      return constant(folder || ".", at);
    }
    const block = this.folder.declared.get(root === "module" ? `module.${name}` : `resource.${root}.${name}`);
    if (!block) return undefined;
    const { scopes, doubt } = this.instancesOf(block);
    const valueOf = (key: string, scope: HclScope | undefined) =>
      scope && (root === "module" ? this.child(block, key, scope)?.outputs() : this.attributes(block, key, scope));
    if (!isRepeated(block)) return valueOf("", this.scope);
    const any = doubt ? [...scopes.values()][0] : undefined;
    return { kind: "map", keys: doubt ? [] : [...scopes.keys()], get: (key) => valueOf(key, scopes.get(key) ?? any) };
  }

  private variable(name: string, at: number): HclValue | undefined {
    const declaration = this.folder.declared.get(`variable.${name}`);
    const own = declaration && new Fields(declaration, this.scope);
    const fallback = declaration?.attributes.has("default") ? own?.value("default") : undefined;
    if (own?.isTrue("sensitive")) return undefined;
    if (this.call) return this.call.fields.has(name) ? this.call.fields.value(name) : fallback;
    const given = this.folders.variables.get(name.toUpperCase());
    if (given !== undefined) return varying(constant(given, at), `var.${name}`);
    // The values of one environment say nothing about the others.
    const settings = this.folder.settings.filter(({ body }) => body.attributes.has(name));
    const chosen = settings.some(({ isAutomatic }) => !isAutomatic) ? settings : settings.slice(-1);
    const values = chosen.map(({ body }) => this.scope.value(body.attributes.get(name) as Node));
    const [value = fallback, ...others] = values;
    const rivals =
      settings.some(({ isAutomatic }) => isAutomatic) || fallback === undefined ? others : [...others, fallback];
    if (value === undefined || rivals.some((other) => JSON.stringify(plain(other)) !== JSON.stringify(plain(value))))
      return undefined;
    return varying(value, `var.${name}`);
  }

  private local(name: string): HclValue | undefined {
    const node = this.folder.locals.get(name);
    const value = node && this.scope.value(node);
    const isShort = node && !this.call && /^\S+$/.test(stringOf(value) ?? "");
    // A patch may repeat the local, unless that could close a circle of references.
    if (isShort && varies(value) && !this.texts.of(node).includes("snowflake_"))
      return varying(value ?? null, `local.${name}`);
    const [part, other] = value?.kind === "text" ? value.parts : [];
    // The local's name reads better than a stand-in for its expression.
    return node && !other && part?.text.startsWith("${expression_") && part.code === this.texts.of(node)
      ? unknown(`local.${name}`, part.at, `local.${name}`)
      : value;
  }

  private outputs(): HclValue {
    return this.lazily("output", (name) => {
      const node = this.folder.declared.get(`output.${name}`)?.attributes.get("value");
      return node && this.scope.value(node);
    });
  }

  private attributes(block: HclBlock, key: string, scope: HclScope): HclValue {
    const fields = new Fields(block, scope);
    return this.lazily(`${block.labels.join(".")}[${key}]`, (name) => {
      if (fields.has(name)) return fields.value(name);
      const isQuoted = name === "fully_qualified_name" || name === "qualified_name";
      if (!block.labels[0]?.startsWith("snowflake_") || (!isQuoted && name !== "id")) return undefined;
      const mark = (text: string) => constant(text, block.start).parts;
      const parts = ["database", "schema", "name"].map((part) => fields.text(part)).filter((part) => !!part);
      // The ids of the newer resources are quoted names, but for that of a database or a warehouse.
      if (!isQuoted && (parts.length === 1 || OLD_ID.test(block.labels[0])))
        return textOf(parts.flatMap((part, index) => [...(index ? mark("|") : []), ...part]));
      return textOf(parts.flatMap((part, index) => [...mark(index ? '."' : '"'), ...part, ...mark('"')]));
    });
  }

  /** A block whose number of instances is not known is read once, so that what it writes still counts. */
  private instancesOf(block: HclBlock): Instances {
    return ensure(this.instances, block, () => {
      const fields = new Fields(block, this.scope);
      const argument = ["count", "for_each"].find((name) => fields.has(name));
      if (!argument) return { scopes: new Map([["", this.scope]]) };
      const value = fields.value(argument);
      const count = Number(stringOf(value));
      const variable = argument === "count" ? "count" : "each";
      const bind = (members: Record<string, HclValue>, key: string) =>
        [key, this.scope.with([[variable, mapOf(Object.entries(members))]], key)] as const;
      const scopes = isCollection(value)
        ? value.keys.map((key) => bind(entryOf(value, key, block.start), key))
        : Number.isInteger(count) && count <= MOST_INSTANCES
          ? Array.from({ length: count }, (_, index) => bind({ index: constant(`${index}`, block.start) }, `${index}`))
          : undefined;
      if (scopes?.length) return { scopes: new Map(scopes) };
      if (scopes && !varies(value))
        return { scopes: new Map(), doubt: `has an empty ${argument}, and was passed over` };
      const members: Record<string, HclValue> =
        scopes && argument === "count" ? { index: constant("0", block.start) } : {};
      const cause = scopes ? "is empty until --var sets another value" : "is not known";
      // Blocks that repeat over the same collection agree on the names of their objects.
      return {
        scopes: new Map([bind(members, this.texts.of(block.attributes.get(argument) as Node))]),
        doubt: `was read as one instance, since its ${argument} ${cause}`,
      };
    });
  }

  private child(block: HclBlock, key: string, scope: HclScope): Module | undefined {
    const folder = this.folders.calledBy(this.folder, block);
    if (!folder || this.isWithin(folder)) return undefined;
    const address = `${this.prefix}module.${block.labels[0]}${isRepeated(block) ? `[${key}]` : ""}`;
    const call = { parent: this, fields: new Fields(block, scope), address };
    return ensure(this.children, isRepeated(block) ? scope : block, () => new Module(this.folders, folder, call));
  }

  private isWithin(folder: Folder): boolean {
    return this.folder === folder || !!this.call?.parent.isWithin(folder);
  }

  /** The resources of the types that are wanted, in this module and in those that it calls. */
  resources(isWanted: (type: string) => boolean): Resource[] {
    return [...this.folder.declared.values()].flatMap((block) => {
      const [type = ""] = block.labels;
      const isCall = block.keyword === "module";
      if (!isCall && (block.keyword !== "resource" || !isWanted(type))) return [];
      const address = this.prefix + (isCall ? "module." : "") + block.labels.join(".");
      const found = this.folders.guarded(address, block, () => {
        const { scopes, doubt } = this.instancesOf(block);
        const inner = [...scopes].flatMap(([key, scope]) => {
          if (!isCall) return { block, module: this, type, address, fields: new Fields(block, scope) };
          const child = this.child(block, key, scope);
          if (!child) this.report(`${address} was not read: its source is not a folder of the input.`, block.start);
          return child?.resources(isWanted) ?? [];
        });
        if (doubt && (inner.length || !scopes.size)) this.report(`${address} ${doubt}.`, block.start);
        return inner;
      });
      return found ?? [];
    });
  }
}

const OLD_ID = /^snowflake_(?:table|dynamic_table|stream|external_table|materialized_view|sequence)$/;

export const isRepeated = ({ attributes }: HclBlock): boolean => attributes.has("count") || attributes.has("for_each");

function plain(value: HclValue | undefined): unknown {
  return isCollection(value) ? value.keys.map((key) => [key, plain(value.get(key))]) : value && joinedText(value.parts);
}
