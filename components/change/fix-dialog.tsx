import { readArchiveFile, readTextFile } from "@/components/data/files";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { FileButton, TextArea, TextField } from "@/components/ui/field";
import { FailureNotice } from "@/components/ui/notice";
import type { FixSummary, Question } from "@/lib/diagnose/fix";
import type { SubjectRef } from "@/lib/kube/refs";
import { formatBytes } from "@/lib/kube/text";
import { type ReactNode, useId, useState } from "react";
import { ReviewDialog } from "./review-dialog";

export interface ChosenFix extends FixSummary {
  code: string;
}

function Answer({
  question,
  value,
  onChange,
}: {
  question: Question;
  value: string;
  onChange(value: string): void;
}): ReactNode {
  const { input, help, isOptional } = question;
  const [error, setError] = useState<unknown>();
  const field = { label: `${question.label}${isOptional ? " (optional)" : ""}`, help, value, onChange };
  if (input === "text" || input === "secret")
    return <TextField {...field} type={input === "secret" ? "password" : "text"} />;
  const onFile = (file: File): Promise<void> =>
    (input === "archive" ? readArchiveFile : readTextFile)(file).then(
      (text) => (onChange(text), setError(undefined)),
      setError,
    );
  return (
    <div className="space-y-2">
      {input === "multiline" && <TextArea {...field} rows={10} />}
      <p className="flex flex-wrap items-center gap-2">
        <FileButton onFile={onFile}>{input === "archive" ? question.label : "Read it from a file"}</FileButton>
        {input === "archive" && value && <span className="text-soft">{formatBytes(value.length)} chosen</span>}
      </p>
      {error !== undefined && <FailureNotice error={error} />}
    </div>
  );
}

/** Asks what the fix cannot know, then hands over to the review. */
export function FixDialog({
  subject,
  fix,
  onClose,
}: {
  subject: SubjectRef;
  fix: ChosenFix;
  onClose(): void;
}): ReactNode {
  const { questions = [], code, id, label } = fix;
  const [answers, setAnswers] = useState(() =>
    Object.fromEntries(questions.map((question) => [question.id, question.suggestion ?? ""])),
  );
  const [isReviewing, setReviewing] = useState(questions.length === 0);
  const form = useId();
  if (isReviewing) {
    return (
      <ReviewDialog
        intent={{ type: "fix", subject, code, fix: id, answers }}
        onClose={onClose}
        onBack={questions.length > 0 ? () => setReviewing(false) : undefined}
      />
    );
  }
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button
        type="submit"
        form={form}
        look="primary"
        disabled={questions.some((question) => !question.isOptional && !answers[question.id]?.trim())}
      >
        Review
      </Button>
    </>
  );
  return (
    <Dialog title={`${label}: ${subject.name}`} onClose={onClose} footer={footer}>
      <form id={form} onSubmit={(event) => (event.preventDefault(), setReviewing(true))} className="space-y-4">
        {questions.map((question) => (
          <Answer
            key={question.id}
            question={question}
            value={answers[question.id] ?? ""}
            onChange={(value) => setAnswers({ ...answers, [question.id]: value })}
          />
        ))}
      </form>
    </Dialog>
  );
}
