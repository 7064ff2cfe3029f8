import { saveFile } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { useUrlState } from "@/components/data/url-state";
import { PasteField } from "@/components/ui/paste-field";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/layout";
import { Empty, Loading } from "@/components/ui/loaded";
import { FailureNotice, Notice } from "@/components/ui/notice";
import { Snippet } from "@/components/ui/snippet";
import { StateBadge } from "@/components/ui/state";
import { Failure } from "@/lib/kube/failure";
import { jsonEqual } from "@/lib/kube/json";
import { keyOf } from "@/lib/kube/refs";
import { hasError } from "@/lib/manifest/problem";
import { MASK } from "@/lib/redact/mask";
import type { AirGap, SharedPull } from "@/lib/server/views/air-gap";
import { buildRegistries } from "@/lib/site/registries/build";
import { formFromPulls, formGaps, mergeForms, movedTo } from "@/lib/site/registries/form";
import { lintRegistries } from "@/lib/site/registries/lint";
import type { Registries } from "@/lib/site/registries/model";
import type { RegistriesSite } from "@/lib/site/registries/placement";
import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Attempts } from "./attempts";
import { PULL_CAUSES } from "./causes";
import { Placement } from "./placement";
import { Problems } from "./problems";
import { RegistriesForm } from "./registries-form";

const FIRST_MIRROR: Registries = { mirrors: [{ registry: "docker.io", endpoints: [""], rewrites: [] }], configs: [] };

interface Props {
  view: AirGap;
  /** The node's present file. */
  original: string;
  /** The server whose file that is, masked. */
  server?: string;
  onOriginal(text: string): void;
  /** The failing pulls are not known yet. */
  isLoading: boolean;
}

function merge(form: Registries, original: string): { text: string; error?: unknown } {
  try {
    return { text: buildRegistries(form, original) };
  } catch (error) {
    return { text: "", error };
  }
}

function File({
  text,
  gaps,
  view,
  whole,
}: {
  text: string;
  gaps: string[];
  view: AirGap;
  whole(): Promise<string>;
}): ReactNode {
  const unmask = useMutation({
    async mutationFn() {
      const content = await whole();
      if (content.includes(MASK))
        throw new Failure(
          "invalid",
          `The file holds ${MASK}, which stands for a masked password. Put the real one there.`,
        );
      return content;
    },
  });
  const real = (): Promise<string | undefined> => unmask.mutateAsync().catch(() => undefined);
  const download = (): void =>
    unmask.mutate(undefined, { onSuccess: (content) => saveFile("registries.yaml", content) });
  if (!text.trim()) return <Empty title="The file is empty">Add a mirror, a CA or a login.</Empty>;
  const problems = lintRegistries(
    text,
    view.images.map(({ image }) => image),
    view.pulls,
  );
  const isReady = gaps.length === 0 && !hasError(problems);
  return (
    <>
      <div role="group" aria-label="The built file">
        <Snippet text={text} whole={real} />
      </div>
      <Problems problems={problems} gaps={gaps} />
      <Button look="primary" icon={Download} disabled={!isReady} onClick={download}>
        Download registries.yaml
      </Button>
      {unmask.error && <FailureNotice error={unmask.error} />}
    </>
  );
}

/** All of it runs in the browser, and nothing is stored, because the form and the pasted file hold passwords. */
export function Builder({ view, original, server, onOriginal, isLoading }: Props): ReactNode {
  const cluster = useCluster();
  const [subject] = useUrlState("subject");
  const [edited, setEdited] = useState<Registries>();
  const [chosen, setChosen] = useState<Partial<RegistriesSite>>({});
  const site = { ...view.site, ...chosen };
  const choose = (change: Partial<RegistriesSite>): void => {
    setChosen({ ...chosen, ...change });
    if (edited && change.distribution) setEdited(movedTo(edited, site.distribution, change.distribution));
  };
  const formOf = (pulls: SharedPull[]): Registries => formFromPulls(pulls, site.distribution);
  const pulls = view.pulls.filter(({ cause }) => cause !== "invalid-name");
  const own = pulls.filter(({ subjects }) => !subject || subjects.some((one) => keyOf(one) === subject));
  const form = edited ?? (own.length > 0 ? formOf(own) : server ? { mirrors: [], configs: [] } : FIRST_MIRROR);
  const { text, error } = merge(form, original);
  const whole = async (): Promise<string> =>
    server && original.includes(MASK)
      ? buildRegistries(form, (await cluster.post("/air-gap/registries", { server })).text)
      : text;
  if (subject && isLoading) return <Loading what="Reading the failing pulls" />;
  return (
    <>
      {subject && own.length === 0 && <Notice>No pull of {subject.split("/").at(-1)} is failing now.</Notice>}
      <div className="grid items-start gap-x-6 gap-y-5 lg:grid-cols-2">
        <div className="min-w-0 space-y-5">
          <Section
            title="Mirrors and logins"
            intro="Passwords stay in this browser, and are gone when you leave the page."
          >
            <RegistriesForm form={form} onChange={setEdited} />
          </Section>
          <PasteField
            label="The node's present registries.yaml, if it has one"
            help="The form is merged into it. Without it, the new file would replace its mirrors and logins."
            rows={original ? 8 : 3}
            value={original}
            onChange={onOriginal}
          />
          {pulls.length > 0 && (
            <Section title="Failing pulls">
              <ul className="divide-y card">
                {[...own, ...pulls.filter((pull) => !own.includes(pull))].map((pull) => {
                  const added = mergeForms(form, formOf([pull]));
                  return (
                    <li
                      key={`${pull.image} ${pull.cause}`}
                      className="flex items-center justify-between gap-3 px-3 py-2"
                    >
                      <div className="min-w-0">
                        <p className="font-mono text-xs leading-5 wrap-anywhere">{pull.image}</p>
                        <StateBadge state="stuck">{PULL_CAUSES[pull.cause]}</StateBadge>
                      </div>
                      {jsonEqual(added, form) ? (
                        <span className="shrink-0 text-soft">In the form</span>
                      ) : (
                        <Button aria-label={`Add ${pull.image}`} onClick={() => setEdited(added)}>
                          Add
                        </Button>
                      )}
                    </li>
                  );
                })}
              </ul>
            </Section>
          )}
        </div>
        <div className="min-w-0 space-y-5">
          <Section title="registries.yaml">
            {error === undefined ? (
              <File text={text} gaps={formGaps(form, original, view)} view={view} whole={whole} />
            ) : (
              <FailureNotice error={error} />
            )}
          </Section>
          <Placement site={site} form={form} onChange={choose} />
        </div>
      </div>
      {text.trim() && <Attempts text={text} view={view} />}
    </>
  );
}
