import type { Route } from "@/lib/server/guard";

/** What each route answers with, read from its handler, so that a page and the server cannot disagree. */

interface Routes {
  "/adoptable": typeof import("@/app/api/adoptable/route");
  "/air-gap": typeof import("@/app/api/air-gap/route");
  "/air-gap/registries": typeof import("@/app/api/air-gap/registries/route");
  "/applied": typeof import("@/app/api/applied/route");
  "/apply": typeof import("@/app/api/apply/route");
  "/editor": typeof import("@/app/api/editor/route");
  "/editor/archive": typeof import("@/app/api/editor/archive/route");
  "/editor/chart": typeof import("@/app/api/editor/chart/route");
  "/editor/compare": typeof import("@/app/api/editor/compare/route");
  "/editor/download": typeof import("@/app/api/editor/download/route");
  "/editor/file": typeof import("@/app/api/editor/file/route");
  "/editor/lint": typeof import("@/app/api/editor/lint/route");
  "/editor/restore": typeof import("@/app/api/editor/restore/route");
  "/editor/values": typeof import("@/app/api/editor/values/route");
  "/fleet": typeof import("@/app/api/fleet/route");
  "/fork": typeof import("@/app/api/fork/route");
  "/hosts": typeof import("@/app/api/hosts/route");
  "/job-images": typeof import("@/app/api/job-images/route");
  "/kubelet": typeof import("@/app/api/kubelet/route");
  "/kubelet/configz": typeof import("@/app/api/kubelet/configz/route");
  "/nodes": typeof import("@/app/api/nodes/route");
  "/upgrade": typeof import("@/app/api/upgrade/route");
  "/upgrade/charts": typeof import("@/app/api/upgrade/charts/route");
  "/preview": typeof import("@/app/api/preview/route");
  "/run": typeof import("@/app/api/run/route");
}

interface SubjectRoutes {
  "": typeof import("@/app/api/subjects/[kind]/[namespace]/[name]/route");
  comparison: typeof import("@/app/api/subjects/[kind]/[namespace]/[name]/comparison/route");
  drift: typeof import("@/app/api/subjects/[kind]/[namespace]/[name]/drift/route");
  files: typeof import("@/app/api/subjects/[kind]/[namespace]/[name]/files/route");
  history: typeof import("@/app/api/subjects/[kind]/[namespace]/[name]/history/route");
  logs: typeof import("@/app/api/subjects/[kind]/[namespace]/[name]/logs/route");
  values: typeof import("@/app/api/subjects/[kind]/[namespace]/[name]/values/route");
  yaml: typeof import("@/app/api/subjects/[kind]/[namespace]/[name]/yaml/route");
}

type Views<Modules, Method extends string> = {
  [Path in keyof Modules as Method extends keyof Modules[Path] ? Path : never]: Modules[Path] extends Record<
    Method,
    Route<infer View>
  >
    ? View
    : never;
};

export type GetViews = Views<Routes, "GET">;
export type PostViews = Views<Routes, "POST">;
export type SubjectViews = Views<SubjectRoutes, "GET">;
