import { type ComponentProps, type ReactNode, useId } from "react";
import { buttonClass } from "./button";

interface Labelled {
  label: ReactNode;
  help?: ReactNode;
}

type Control<Tag extends "input" | "textarea" | "select"> = Labelled &
  Omit<ComponentProps<Tag>, "onChange"> & { onChange(value: string): void };

const NO_HELPERS = { autoComplete: "off", autoCapitalize: "off", spellCheck: false } as const;

function Field({
  label,
  help,
  children,
}: Labelled & { children(ids: { id: string; "aria-describedby"?: string }): ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className="min-w-0 space-y-1">
      <label htmlFor={id} className="block font-medium">
        {label}
      </label>
      {children({ id, "aria-describedby": help ? `${id}-help` : undefined })}
      {help && (
        <p id={`${id}-help`} className="text-xs text-soft">
          {help}
        </p>
      )}
    </div>
  );
}

export function TextField({ label, help, onChange, ...props }: Control<"input">): ReactNode {
  return (
    <Field {...{ label, help }}>
      {(ids) => (
        <input
          className="w-full control"
          onChange={({ target }) => onChange(target.value)}
          {...NO_HELPERS}
          {...ids}
          {...props}
        />
      )}
    </Field>
  );
}

export function TextArea({ label, help, onChange, ...props }: Control<"textarea">): ReactNode {
  return (
    <Field {...{ label, help }}>
      {(ids) => (
        <textarea
          rows={6}
          wrap="off"
          className="block w-full control font-mono text-xs leading-5"
          onChange={({ target }) => onChange(target.value)}
          {...NO_HELPERS}
          {...ids}
          {...props}
        />
      )}
    </Field>
  );
}

export function Select({ label, help, onChange, ...props }: Control<"select">): ReactNode {
  return (
    <Field {...{ label, help }}>
      {(ids) => (
        <select className="w-full control" onChange={({ target }) => onChange(target.value)} {...ids} {...props} />
      )}
    </Field>
  );
}

export function SearchBox({
  label,
  onChange,
  ...props
}: Omit<Control<"input">, "help"> & { label: string }): ReactNode {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      className="min-w-40 flex-1 control"
      onChange={({ target }) => onChange(target.value)}
      {...props}
    />
  );
}

export function Checkbox({
  label,
  help,
  checked,
  onChange,
}: Labelled & { checked: boolean; onChange(checked: boolean): void }): ReactNode {
  const id = useId();
  return (
    <div className="flex gap-2">
      <input
        id={id}
        type="checkbox"
        className="mt-0.5"
        checked={checked}
        aria-describedby={help ? `${id}-help` : undefined}
        onChange={({ target }) => onChange(target.checked)}
      />
      <div className="min-w-0">
        <label htmlFor={id} className="font-medium">
          {label}
        </label>
        {help && (
          <p id={`${id}-help`} className="text-xs text-soft">
            {help}
          </p>
        )}
      </div>
    </div>
  );
}

export function FileButton({
  children,
  accept,
  onFile,
  onFiles,
}: {
  children: ReactNode;
  accept?: string;
  onFile?(file: File): void;
  /** Lets several be chosen. */
  onFiles?(files: File[]): void;
}): ReactNode {
  const onChange = ({ target }: { target: HTMLInputElement }): void => {
    const files = [...(target.files ?? [])];
    if (files[0]) onFile?.(files[0]);
    if (files[0]) onFiles?.(files);
    // Lets the same file be chosen again after it was changed.
    target.value = "";
  };
  return (
    <label
      className={buttonClass(
        "plain",
        "relative cursor-pointer outline-offset-2 outline-busy hover:bg-sunken has-focus-visible:outline-2",
      )}
    >
      {children}
      <input type="file" accept={accept} multiple={Boolean(onFiles)} className="sr-only" onChange={onChange} />
    </label>
  );
}
