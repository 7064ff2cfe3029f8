import { Checkbox, Select, TextField } from "@/components/ui/field";
import type { HostConfig } from "@/lib/site/registries/model";
import type { ReactNode } from "react";

const LOGINS: Record<string, HostConfig["auth"]> = {
  none: undefined,
  password: { username: "", password: "" },
  token: { identity_token: "" },
};

export function HostFields({
  config,
  onChange,
}: {
  config: HostConfig;
  onChange(config: HostConfig): void;
}): ReactNode {
  const { host, tls = {}, auth } = config;
  const login = !auth ? "none" : "identity_token" in auth ? "token" : "password";
  const setTls = (change: HostConfig["tls"]): void => onChange({ ...config, tls: { ...tls, ...change } });
  // No password inputs: a browser would offer to store them, and the file beside them shows the text anyway.
  const authField = (label: string, key: keyof NonNullable<HostConfig["auth"]>): ReactNode => (
    <TextField
      label={label}
      value={auth?.[key] ?? ""}
      onChange={(value) => onChange({ ...config, auth: { ...auth, [key]: value } })}
    />
  );
  const fileField = (label: string, key: "ca_file" | "cert_file" | "key_file", help?: string): ReactNode => (
    <TextField label={label} help={help} value={tls[key] ?? ""} onChange={(value) => setTls({ [key]: value })} />
  );
  return (
    <>
      <TextField
        label="Host and port"
        help="Exactly as in the endpoint, with no scheme."
        placeholder="mirror.example.com:5000"
        value={host}
        onChange={(value) => onChange({ ...config, host: value })}
      />
      {fileField("CA file", "ca_file", "Its path on the node, for a certificate from a private CA.")}
      <Select label="Login" value={login} onChange={(value) => onChange({ ...config, auth: LOGINS[value] })}>
        <option value="none">None</option>
        <option value="password">Username and password</option>
        <option value="token">Identity token</option>
      </Select>
      {login === "password" && (
        <div className="grid grid-cols-2 gap-2">
          {authField("Username", "username")}
          {authField("Password", "password")}
        </div>
      )}
      {login === "token" && authField("Token", "identity_token")}
      <details>
        <summary className="text-soft">More TLS settings</summary>
        <div className="space-y-3 pt-2">
          <div className="grid grid-cols-2 items-end gap-2">
            {fileField("Client certificate file", "cert_file")}
            {fileField("Client key file", "key_file")}
          </div>
          <Checkbox
            label="Do not verify the certificate"
            help="Anyone on the network could then serve images to your nodes. Prefer a CA file."
            checked={tls.insecure_skip_verify ?? false}
            onChange={(isOn) => setTls({ insecure_skip_verify: isOn || undefined })}
          />
        </div>
      </details>
    </>
  );
}
