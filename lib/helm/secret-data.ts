import { getIn, isMap, mapValues } from "@/lib/kube/json";
import { fromBase64 } from "./record";
import { parseDocument, splitDocuments } from "./rendered";

/** A Secret's entries, decoded. */
export type SecretData = Record<string, string>;

export function secretDataOf(secret: object | null | undefined): SecretData {
  const [data, stringData] = [getIn(secret, ["data"]), getIn(secret, ["stringData"])];
  return {
    ...mapValues(isMap(data) ? data : {}, (value) => fromBase64(String(value))),
    ...mapValues(isMap(stringData) ? stringData : {}, String),
  };
}

/** The Secrets of a rendered manifest, also those inside a List. */
export function secretsIn(manifest: string): SecretData[] {
  return splitDocuments(manifest)
    .filter(
      (document) =>
        document.includes("Secret") &&
        /kind"?: *["']?Secret\b/.test(document) &&
        /^[ -]*(data|stringData):|"data"/m.test(document),
    )
    .map(parseDocument)
    .flatMap((object) => (Array.isArray(object?.items) ? object.items : [object]))
    .flatMap((object) => (isMap(object) && object.kind === "Secret" ? [secretDataOf(object)] : []));
}
