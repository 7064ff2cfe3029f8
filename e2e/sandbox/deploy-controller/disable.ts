import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, parse as parsePath } from "node:path";
import { parse } from "yaml";

/** The `disable` list of config.yaml and its drop-ins: a later one replaces it, unless it says `disable+`. */
export function disabledBy(configDir: string): string[] {
  const dropIns = join(configDir, "config.yaml.d");
  const names = existsSync(dropIns) ? readdirSync(dropIns).filter((name) => /\.ya?ml$/i.test(name)) : [];
  const files = [join(configDir, "config.yaml"), ...names.sort().map((name) => join(dropIns, name))];
  return files.filter(existsSync).reduce<string[]>((list, file) => {
    const config = (parse(readFileSync(file, "utf8")) ?? {}) as Record<string, string | string[] | undefined>;
    return [config.disable ?? list, config["disable+"] ?? []].flat();
  }, []);
}

export function isDisabled(file: string, disabled: string[]): boolean {
  return disabled.some((name) => parsePath(file).name === name || file.startsWith(`${name}/`));
}
