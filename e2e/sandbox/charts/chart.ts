import type { JsonObject } from "../types";

export interface Chart {
  name: string;
  version: string;
  kubeVersion?: string;
  values: JsonObject;
  schema?: JsonObject;
  /** By file name under `templates/`. */
  templates: Record<string, string>;
}

/** An image that the node can pull even in an air gap. */
export function imageValues(name: string): JsonObject {
  return { repository: `registry.example.test/${name}`, tag: "1.0" };
}

export const IMAGE = '"{{ .Values.image.repository }}:{{ .Values.image.tag }}"';

/** A ConfigMap named after the release, with one line of data. */
export function configMap(entry: string): string {
  return `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  ${entry}
`;
}

/** A Deployment whose pods have one label. */
export function deployment(name: string, label: string, replicas: string): string {
  return `apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${name}
  labels:
    ${label}
spec:
  replicas: {{ ${replicas} }}
  selector:
    matchLabels:
      ${label}
  template:
    metadata:
      labels:
        ${label}
    spec:
      containers:
        - name: main
          image: ${IMAGE}
`;
}
