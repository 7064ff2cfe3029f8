"use client";

import { subjectPath, withQuery } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { POLL, useSubjectView } from "@/components/data/queries";
import { ButtonLink } from "@/components/ui/button";
import { Diff } from "@/components/ui/diff";
import { Page, Section } from "@/components/ui/layout";
import { Link } from "@/components/ui/link";
import { Empty, Loaded } from "@/components/ui/loaded";
import { ProblemText } from "@/components/ui/problem";
import type { DiffLine } from "@/lib/change/diff";
import { groupBy } from "@/lib/kube/collections";
import { type SubjectRef, subjectRef } from "@/lib/kube/refs";
import type { FileView } from "@/lib/server/views/server";
import { useSearchParams } from "next/navigation";
import { type ReactNode, useCallback } from "react";
import { FileLink } from "./file-link";

/** A longer line would make the page slow. */
const MAX_LINE = 2000;

function Lines({
  text,
  problems = [],
  current,
}: Pick<FileView, "problems"> & { text: string; current?: number }): ReactNode {
  const problemsAt = groupBy(problems, ({ line }) => line);
  const reveal = useCallback((element: HTMLElement | null) => element?.scrollIntoView({ block: "center" }), []);
  return (
    <div role="group" aria-label="The file, with secrets masked" className="card py-2 font-mono text-xs leading-5">
      {text
        .replace(/\n$/, "")
        .split("\n")
        .map((line, i) => {
          const [isCurrent, own] = [i + 1 === current, problemsAt.get(i + 1)];
          const wash = own?.some(({ severity }) => severity === "error")
            ? "bg-bad-wash"
            : own || isCurrent
              ? "bg-sunken"
              : "";
          return (
            <div
              key={i}
              ref={isCurrent ? reveal : undefined}
              aria-current={isCurrent || undefined}
              className={`flex border-l-2 ${wash} ${isCurrent ? "border-ink" : "border-transparent"}`}
            >
              <span className="w-12 shrink-0 pr-3 text-right text-soft select-none">{i + 1}</span>
              <div className="min-w-0 flex-1 pr-3">
                <p className="min-h-5 wrap-anywhere whitespace-pre-wrap">
                  {line.length > MAX_LINE ? `${line.slice(0, MAX_LINE)}…` : line}
                </p>
                {own?.map((problem, j) => (
                  <p key={j} className="flex gap-2 py-1 font-sans text-sm select-none">
                    <ProblemText problem={problem} />
                  </p>
                ))}
              </div>
            </div>
          );
        })}
    </div>
  );
}

function Facts({ server, file }: { server: SubjectRef; file: FileView }): ReactNode {
  const { path, status, addon, mode, modifiedAt, link, copies } = file;
  return (
    <div className="space-y-1">
      <p className="wrap-anywhere">
        {path} on <Link href={subjectPath(server)}>{server.name}</Link>
        {link && `, a link to ${link}`}
      </p>
      <p className="flex flex-wrap gap-x-3">
        <span className="font-medium text-ink">{status}</span>
        {mode !== undefined && <span>Mode {mode.toString(8).padStart(4, "0")}</span>}
        {modifiedAt !== undefined && <span>Changed {new Date(modifiedAt).toLocaleString()}</span>}
        {addon && <Link href={subjectPath(addon)}>Its Addon</Link>}
        {copies.map((copy) => (
          <FileLink key={copy.server} to={{ server: copy.server, path }}>
            {copy.isSame ? "The same" : "Different"} on {copy.server}
          </FileLink>
        ))}
      </p>
    </div>
  );
}

function Difference({ server, diff }: { server: string; diff: DiffLine[] }): ReactNode {
  const title = `How ${server} differs`;
  const intro =
    diff.length > 0
      ? "Lines with − are only here, and those with + only there."
      : "Only in what is not shown, such as a masked secret.";
  return (
    <Section title={title} intro={intro}>
      {diff.length > 0 && <Diff lines={diff} label={title} />}
    </Section>
  );
}

function File({ name, path, line }: { name: string; path: string; line?: number }): ReactNode {
  const server = subjectRef("Server", { name });
  // Another server's copy can change with no new verdict on this one.
  const query = useSubjectView(server, "files", { query: { path }, ...POLL });
  const shown = query.error ? undefined : query.data?.file;
  // For a packaged file or a link, the editor names the way that lasts.
  const isEditable = useCluster().canWriteFiles && shown?.text !== undefined && path.includes("/server/manifests/");
  return (
    <Page
      title={path.split("/").at(-1)}
      intro={shown && <Facts server={server} file={shown} />}
      actions={
        isEditable && (
          <ButtonLink
            look="primary"
            href={withQuery("/files/edit", { server: name, path, line: line ?? shown.problems?.[0]?.line })}
          >
            Edit
          </ButtonLink>
        )
      }
    >
      {shown?.copies.map((copy) => copy.diff && <Difference key={copy.server} server={copy.server} diff={copy.diff} />)}
      <Loaded query={query}>
        {({ file }) =>
          file?.text ? (
            <Lines text={file.text} problems={file.problems} current={line ?? file.problems?.[0]?.line} />
          ) : (
            <Empty title={file?.text === "" ? "The file is empty." : "This file was not read."}>
              {file?.text === undefined && (file?.unread ?? "Refloat reads only the files that the server reads.")}
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

export function FilePage(): ReactNode {
  const parameters = useSearchParams();
  const [name, path] = [parameters.get("server"), parameters.get("path")];
  if (name && path) return <File name={name} path={path} line={Number(parameters.get("line")) || undefined} />;
  return (
    <Page title="File">
      <Empty title="No file is chosen.">
        Start Refloat with --server-files, and open a file from a server&apos;s page.
      </Empty>
    </Page>
  );
}
