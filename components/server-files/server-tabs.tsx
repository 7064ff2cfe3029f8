import { subjectPath } from "@/components/data/api";
import { useSubjectView } from "@/components/data/queries";
import { Table } from "@/components/ui/layout";
import { Link } from "@/components/ui/link";
import { Empty, Loaded } from "@/components/ui/loaded";
import { StateIcon } from "@/components/ui/state";
import type { SubjectRef } from "@/lib/kube/refs";
import type { ServerView } from "@/lib/server/views/server";
import type { ReactNode } from "react";
import { FileLink } from "./file-link";

interface Props {
  server: string;
  view: ServerView;
}

function shortPathOf(path: string): string {
  return path.replace(/^.*?\/server\/(?=manifests\/)|^\/etc\/rancher\/\w+\//, "");
}

function Files({ server, view: { files } }: Props): ReactNode {
  if (files.length === 0) return <Empty title="No file was read." />;
  return (
    <Table label="Files" columns={["File", "State"]}>
      {files.map(({ path, status, isFaulty, addon }) => (
        <tr key={path}>
          <th scope="row" className="wrap-anywhere">
            <FileLink to={{ server, path }}>{shortPathOf(path)}</FileLink>
          </th>
          <td>
            <span className={`flex items-center gap-1.5 ${isFaulty ? "font-medium" : "text-soft"}`}>
              {isFaulty && <StateIcon state="warning" />}
              {addon ? <Link href={subjectPath(addon)}>{status}</Link> : status}
            </span>
          </td>
        </tr>
      ))}
    </Table>
  );
}

function Configuration({ server, view: { config } }: Props): ReactNode {
  if (!config)
    return <Empty title="The configuration is not known.">A file could not be read, or does not parse.</Empty>;
  if (config.length === 0) return <Empty title="No file sets anything." />;
  return (
    <Table label="Configuration" columns={["Key", "Value", "Set in"]}>
      {config.map(({ key, values, origins }, i) => (
        <tr key={i}>
          <th scope="row" className="font-mono text-xs max-sm:wrap-anywhere">
            {key}
          </th>
          <td className="font-mono text-xs wrap-anywhere whitespace-pre-wrap">{values.join("\n")}</td>
          <td>
            {origins.map((origin, j) => (
              <p key={j} className="wrap-anywhere">
                <FileLink to={{ server, ...origin }}>
                  {shortPathOf(origin.path)}:{origin.line}
                </FileLink>
              </p>
            ))}
          </td>
        </tr>
      ))}
    </Table>
  );
}

function Log({ view: { log } }: Props): ReactNode {
  if (!log) return <Empty title="The service's log was not found." />;
  if (log.length === 0) return <Empty title="The recent log says nothing of manifests, charts or images." />;
  return (
    <Table label="Log" columns={["Last", "Message"]}>
      {log.map(({ time, since, level, message }, i) => (
        <tr key={i}>
          <td className="text-soft sm:w-56">
            {new Date(time).toLocaleString()}
            <p className="text-xs">
              {level}
              {since < time && `, since ${new Date(since).toLocaleTimeString()}`}
            </p>
          </td>
          <td className="font-mono text-xs wrap-anywhere whitespace-pre-wrap">{message}</td>
        </tr>
      ))}
    </Table>
  );
}

const TABS = { files: Files, config: Configuration, log: Log };

export function ServerTab({ subject, tab }: { subject: SubjectRef; tab: keyof typeof TABS }): ReactNode {
  const Tab = TABS[tab];
  return (
    <Loaded query={useSubjectView(subject, "files")}>{(view) => <Tab server={subject.name} view={view} />}</Loaded>
  );
}
