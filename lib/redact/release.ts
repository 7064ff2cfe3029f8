import { fromBase64, type Release, toBase64 } from "@/lib/helm/record";
import { identify, parseDocument, splitDocuments } from "@/lib/helm/rendered";
import { placeToJson } from "@/lib/helm/template/stored";
import { valueUseOf } from "@/lib/helm/value-use";
import { asJson } from "@/lib/kube/json";
import { writeYaml } from "@/lib/yaml/values";
import { maskChartFile } from "./chart";
import { maskObject } from "./object";
import { maskSchema } from "./schema";
import { maskedOnce, type Masker, maskMap } from "./tree";

function isCrd(document: string): boolean {
  return document.includes("CustomResourceDefinition") && identify(document)?.kind === "CustomResourceDefinition";
}

/** Masks a rendered manifest, object by object. */
export function maskManifest(manifest: string, masker: Masker): string {
  const maskDocument = (document: string): string => {
    const source = /^# Source: .*\n/.exec(document)?.[0] ?? "";
    const object = parseDocument(document);
    return source + (object ? writeYaml(maskObject(object, masker)) : "# Withheld: this object does not parse.\n");
  };
  return splitDocuments(manifest)
    .map((one) => `---\n${isCrd(one) ? one : maskedOnce(masker, "object", one, () => maskDocument(one))}`)
    .join("");
}

/** For people, and often a chart's largest file. */
const MANUAL = /^(?:README|CHANGELOG)\.md(?:\.gotmpl)?$/i;

type ChartFiles = NonNullable<Release["chart"]>["files"];

function maskChartFiles(files: ChartFiles, masker: Masker): ChartFiles {
  return files?.flatMap((file) => {
    const masked = maskChartFile(file.name, Buffer.from(file.data ?? "", "base64"), masker);
    return masked ? [{ ...file, data: masked.toString("base64") }] : [];
  });
}

/** Of the chart, this keeps only what says which one it was. */
export function maskRevision(release: Release, masker: Masker): Release {
  const { info, chart } = release;
  return {
    ...release,
    // Helm can store live copies of the release's objects under `resources`.
    info: info && {
      ...info,
      resources: undefined,
      description: masker.text(info.description ?? ""),
      notes: masker.text(info.notes ?? ""),
    },
    chart: chart && {
      metadata: chart.metadata && {
        ...maskMap(asJson(chart.metadata), masker),
        name: chart.metadata.name,
        version: chart.metadata.version,
        // A dependency's repository address can hold a login.
        dependencies: chart.metadata.dependencies?.map(({ name, alias, condition }) => ({ name, alias, condition })),
      },
    },
    refloatValueUse: undefined,
    config: maskMap(release.config ?? {}, masker),
    manifest: maskManifest(release.manifest ?? "", masker),
    hooks: release.hooks?.map((hook) => ({ ...hook, manifest: maskManifest(hook.manifest ?? "", masker) })),
  };
}

export function maskRelease(release: Release, masker: Masker): Release {
  const { chart } = release;
  const masked = maskRevision(release, masker);
  return {
    ...masked,
    chart: chart && {
      ...masked.chart,
      values: maskMap(chart.values ?? {}, masker),
      templates: maskChartFiles(chart.templates, masker),
      files: maskChartFiles(
        chart.files?.filter(({ name }) => !MANUAL.test(name)),
        masker,
      ),
      schema: chart.schema && toBase64(maskSchema(fromBase64(chart.schema), masker)),
    },
    refloatValueUse: placeToJson(valueUseOf(release)),
  };
}
