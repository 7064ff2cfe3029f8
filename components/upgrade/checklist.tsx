import { ReviewButton } from "@/components/change/review-button";
import { saveFile, subjectPath } from "@/components/data/api";
import { Button } from "@/components/ui/button";
import { Section, Table } from "@/components/ui/layout";
import { Link } from "@/components/ui/link";
import { Notice } from "@/components/ui/notice";
import { Quote } from "@/components/ui/quote";
import { CopyButton } from "@/components/ui/snippet";
import { StateIcon } from "@/components/ui/state";
import { Steps } from "@/components/ui/steps";
import { isSubjectKind } from "@/lib/kube/subject-kinds";
import { countOf } from "@/lib/kube/text";
import type { UpgradeView } from "@/lib/server/views/upgrade";
import type { ChecklistItem, NewImage } from "@/lib/upgrade/finding";
import { Download, Info, ShieldCheck, Wrench } from "lucide-react";
import type { ReactNode } from "react";

function Item({ subject: { kind, ...name }, finding, onApplied }: ChecklistItem & { onApplied(): void }): ReactNode {
  const { code, severity, summary, when, why, evidence, steps, fixes } = finding;
  const subject = isSubjectKind(kind) ? { kind, ...name } : undefined;
  return (
    <li className="flex gap-2.5 px-4 py-3">
      {severity === "info" ? (
        <Info aria-hidden className="mt-0.5 size-4 shrink-0 text-soft" />
      ) : (
        <StateIcon state={severity === "error" ? "stuck" : "warning"} className="mt-0.5" />
      )}
      <div className="min-w-0 flex-1 space-y-2.5">
        <div className="flex flex-wrap items-start gap-x-4 gap-y-2">
          <div className="min-w-0 flex-1 basis-72">
            <h3 className="font-semibold wrap-anywhere">{summary}</h3>
            <p className="text-xs leading-6 text-soft">
              {subject ? (
                <Link href={subjectPath(subject)} className="link">
                  {kind} {subject.name}
                </Link>
              ) : (
                "The whole cluster"
              )}{" "}
              · <strong className="font-medium text-ink">{when === "before" ? "Before" : "After"} the upgrade</strong> ·{" "}
              <Link href={`/causes#${code}`} className="link font-mono">
                {code}
              </Link>
            </p>
          </div>
          {fixes.map(({ id, label, intent }) => (
            <ReviewButton
              key={id}
              icon={Wrench}
              intent={intent}
              onApplied={onApplied}
              className="max-w-full wrap-anywhere"
            >
              {label}
            </ReviewButton>
          ))}
        </div>
        {steps.length > 0 && <Steps steps={steps} subject={subject} />}
        <details className="space-y-2.5">
          <summary className="w-fit cursor-pointer text-soft hover:text-ink">Evidence, and why</summary>
          {evidence.map(({ source, text }, i) => (
            <Quote key={i} source={source} text={text} />
          ))}
          <p>{why}</p>
        </details>
      </div>
    </li>
  );
}

function Images({ images }: { images: NewImage[] }): ReactNode {
  const missing = images.filter(({ isInTarball }) => !isInTarball);
  const list = missing.map(({ image }) => `${image}\n`).join("");
  return (
    <Section
      title={`${countOf(images.length, "new image")}, ${missing.length || "none"} to mirror`}
      intro="An air-gapped node needs each of them before it is upgraded."
      actions={list && <CopyButton text={list} label="Copy those to mirror" showsLabel />}
    >
      <Table label="New images" columns={["Image", "Needed by", "Comes from"]}>
        {images.map(({ image, charts, isInTarball }) => (
          <tr key={image}>
            <th scope="row" className="min-w-44 font-mono text-xs leading-5 wrap-anywhere">
              {image}
            </th>
            <td>{charts.join(", ") || "Every chart's Job"}</td>
            <td className={isInTarball ? "text-soft" : ""}>{isInTarball ? "The tarball" : "Your mirror"}</td>
          </tr>
        ))}
      </Table>
    </Section>
  );
}

function Lines({ title, lines }: { title: string; lines: string[] }): ReactNode {
  return (
    lines.length > 0 && (
      <Section title={title}>
        <ul className="max-w-4xl list-disc space-y-1 pl-5 wrap-anywhere text-soft">
          {lines.map((line) => (
            <li key={line}>{line}</li>
          ))}
        </ul>
      </Section>
    )
  );
}

export function Checklist({ view, onApplied }: { view: UpgradeView; onApplied(): void }): ReactNode {
  const { to, checklist, conclusion, notes, protection, images, rehearsed, unchecked, markdown } = view;
  const worst = checklist[0]?.items[0]?.finding.severity ?? "info";
  const actions = (
    <>
      <CopyButton text={markdown} label="Copy as Markdown" showsLabel />
      <Button icon={Download} onClick={() => saveFile(`upgrade-${to}.md`, markdown)}>
        Download
      </Button>
    </>
  );
  return (
    <>
      <Notice
        tone={worst === "info" && unchecked.length === 0 ? "good" : worst}
        title={`${to}: ${conclusion}`}
        action={actions}
      >
        {notes.map((note) => (
          <p key={note}>{note}</p>
        ))}
      </Notice>
      {checklist.map(({ heading, items }) => (
        <Section key={heading} title={heading}>
          <ul className="divide-y card">
            {items.map((item, i) => (
              <Item key={i} {...item} onApplied={onApplied} />
            ))}
          </ul>
        </Section>
      ))}
      {protection && (
        <Section
          title="Protect every chart at risk"
          intro="A failed run then leaves the release in place. Charts that the new release protects by itself are left out."
          actions={
            <ReviewButton look="primary" icon={ShieldCheck} intent={protection.intent} onApplied={onApplied}>
              {protection.label}
            </ReviewButton>
          }
        />
      )}
      {images.length > 0 && <Images images={images} />}
      <Lines title="Rehearsed" lines={rehearsed} />
      <Lines title="Not checked" lines={unchecked} />
    </>
  );
}
