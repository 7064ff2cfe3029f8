import { useCluster } from "@/components/data/cluster";
import { readArchiveFile, readTextFile } from "@/components/data/files";
import { usePostedView } from "@/components/data/queries";
import { useDebounced } from "@/components/data/time";
import { Button } from "@/components/ui/button";
import { FileButton } from "@/components/ui/field";
import { Tabs } from "@/components/ui/layout";
import { Empty, Loaded } from "@/components/ui/loaded";
import { FailureNotice } from "@/components/ui/notice";
import { ValuesTable } from "@/components/values/values-table";
import type { RehearsedFailure } from "@/lib/change/rehearsal/report";
import { Failure } from "@/lib/kube/failure";
import { getIn, isMap } from "@/lib/kube/json";
import type { Json } from "@/lib/kube/types";
import { withFailures } from "@/lib/manifest/rehearsed";
import type { EditorView } from "@/lib/server/views/editor";
import { spanOf } from "@/lib/yaml/locate";
import { type ParsedYaml, parseYaml } from "@/lib/yaml/parse";
import { documentToYaml, setInYaml } from "@/lib/yaml/write";
import { keepPreviousData } from "@tanstack/react-query";
import { useSearchParams } from "next/navigation";
import { type ReactNode, useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { ChartLookup, useChartLookup } from "./chart-lookup";
import { ProblemList } from "./problem-list";
import { SpecForm } from "./spec-form";
import { YamlEditor, type YamlEditorHandle } from "./yaml-editor";

interface Props {
  text: string;
  view: EditorView;
  isNew: boolean;
  /** What the rehearsal of this very text found. */
  failures?: RehearsedFailure[];
  /** The one whose line is to be shown. */
  shown?: RehearsedFailure;
  onChange(text: string): void;
}

function DraftValues({ text }: { text: string }): ReactNode {
  const query = usePostedView("/editor/values", { text }, { placeholderData: keepPreviousData });
  return <Loaded query={query}>{(view) => <ValuesTable view={view} />}</Loaded>;
}

/** Stands where the form would, while the text is not exactly one chart. */
function NoForm({
  parsed: { documents, problem },
  onChange,
}: {
  parsed: ParsedYaml;
  onChange(text: string): void;
}): ReactNode {
  const charts = problem
    ? []
    : documents.filter(({ value }) => /^HelmChart(Config)?$/.test(String(getIn(value, ["kind"]))));
  if (charts.length === 0)
    return (
      <Empty
        title={problem ? "The form returns once the YAML parses" : "The form shows one HelmChart or HelmChartConfig"}
      >
        Any manifest is checked as you type.
      </Empty>
    );
  return (
    <Empty title="The text holds several documents">
      <p>All are checked, and you can download them as one file. To use the form or to apply, keep only one:</p>
      {charts.map(({ document, value }, i) => (
        <Button
          key={i}
          className="m-1 text-ink"
          onClick={() => onChange(documentToYaml(document).replace(/^---\n/m, ""))}
        >
          {String(getIn(value, ["kind"]))} {String(getIn(value, ["metadata", "name"]))}
        </Button>
      ))}
    </Empty>
  );
}

/** The form and the YAML, as two views of one text. */
export function Editor({ text, view, isNew, failures, shown, onChange }: Props): ReactNode {
  const cluster = useCluster();
  const editor = useRef<YamlEditorHandle>(null);
  const [tab, setTab] = useState<"yaml" | "values">("yaml");
  const [fileError, setFileError] = useState<unknown>();
  const parsed = useMemo(() => parseYaml(text), [text]);
  const value = parsed.problem || parsed.documents.length > 1 ? undefined : parsed.documents[0]?.value;
  // Half-typed YAML seldom parses. The form and the completions stay as they last were meanwhile.
  const [lastValue, setLastValue] = useState(value);
  if (!parsed.problem && value !== lastValue) setLastValue(value);
  const object = isMap(lastValue) ? lastValue : undefined;
  const schema =
    object?.kind === "HelmChart" || object?.kind === "HelmChartConfig" ? view.schemas[object.kind] : undefined;

  const settled = useDebounced(text);
  const lint = usePostedView(
    "/editor/lint",
    { text: settled },
    { placeholderData: keepPreviousData, enabled: settled.trim() !== "" },
  );
  const problems = useMemo(
    () => lint.data && withFailures(lint.data.problems, parsed, failures),
    [lint.data, parsed, failures],
  );
  const lookup = useChartLookup(view.canFetch ? object : undefined);
  const content = useDebounced(getIn(object, ["spec", "chartContent"]));
  const archive = usePostedView(
    "/editor/archive",
    { text: content },
    { enabled: typeof content === "string", staleTime: Infinity },
  );
  const archiveLabel = archive.data?.label ?? "chart archive";

  const field = useSearchParams().get("field");
  const showField = useEffectEvent(
    () =>
      field &&
      parsed.documents[0] &&
      editor.current?.select(spanOf(parsed.documents[0].document, field.split(".")).from),
  );
  useEffect(() => void showField(), []);

  const showFailure = useEffectEvent((failure: RehearsedFailure) => {
    const [problem] = withFailures([], parsed, [failure]);
    if (problem) editor.current?.select(problem.from, problem.to);
  });
  useEffect(() => void (shown && showFailure(shown)), [shown]);

  const setField = (path: string[], next: Json | undefined): void => onChange(setInYaml(text, path, next) ?? text);
  const takeFile = async (file: File): Promise<void> => {
    setFileError(undefined);
    try {
      if (!/\.(tgz|gz)$/i.test(file.name)) return onChange(await readTextFile(file));
      if (parsed.problem || object?.kind !== "HelmChart")
        throw new Failure("invalid", "An archive can go only into one HelmChart that parses.");
      const chartContent = await readArchiveFile(file);
      const { problem } = await cluster.post("/editor/archive", { text: chartContent });
      if (problem) throw new Failure("invalid", `${file.name} is not a packaged chart. ${problem}`);
      setField(["spec", "chartContent"], chartContent);
    } catch (error) {
      setFileError(error);
    }
  };
  const onDrop = (event: React.DragEvent): void => {
    const [file] = event.dataTransfer.files;
    if (file) event.preventDefault();
    if (file) void takeFile(file);
  };

  return (
    <div
      onDragOver={(event) => event.preventDefault()}
      onDrop={onDrop}
      className="grid items-start gap-4 lg:grid-cols-[24rem_minmax(0,1fr)]"
    >
      {fileError !== undefined && (
        <div className="lg:col-span-2">
          <FailureNotice error={fileError} />
        </div>
      )}
      <div className={`min-w-0 ${object && schema ? "" : "max-lg:order-last"}`}>
        {object && schema ? (
          <fieldset disabled={Boolean(parsed.problem)} aria-label="Form" className="min-w-0">
            <SpecForm
              {...{ object, schema, isNew, archiveLabel }}
              lookup={<ChartLookup lookup={lookup} onChoose={(version) => setField(["spec", "version"], version)} />}
              onChange={setField}
              onArchive={takeFile}
            />
          </fieldset>
        ) : (
          <NoForm parsed={parsed} onChange={onChange} />
        )}
      </div>
      <div className="min-w-0 space-y-2 lg:sticky lg:top-3">
        <div className="flex items-end gap-2 *:first:flex-1">
          <Tabs
            label="Editor views"
            tabs={[
              ["yaml", "YAML"],
              ["values", "Effective values"],
            ]}
            current={tab}
            onSelect={setTab}
          />
          <FileButton accept=".yaml,.yml,.json,.tgz" onFile={takeFile}>
            Open a file
          </FileButton>
        </div>
        <div hidden={tab !== "yaml"} className="space-y-2">
          <YamlEditor
            ref={editor}
            text={text}
            problems={settled === text && !lint.isPlaceholderData ? problems : undefined}
            {...{ archiveLabel, onChange }}
            spec={schema}
            defaults={lookup.view?.defaults ?? view.defaults}
            versions={lookup.view?.versions}
          />
          {text.trim() && (
            <ProblemList
              problems={problems}
              error={lint.error}
              onSelect={({ from, to }) => editor.current?.select(from, to)}
            />
          )}
        </div>
        {tab === "values" && <DraftValues text={settled} />}
      </div>
    </div>
  );
}
