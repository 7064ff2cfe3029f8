import { Checkbox, TextField } from "@/components/ui/field";
import { Section, Table } from "@/components/ui/layout";
import { Empty } from "@/components/ui/loaded";
import { StateBadge } from "@/components/ui/state";
import { isPresent, unique } from "@/lib/kube/collections";
import type { AirGap } from "@/lib/server/views/air-gap";
import { parseRegistries } from "@/lib/site/registries/model";
import { type Attempt, type Resolution, resolveImage } from "@/lib/site/registries/resolve";
import { type ReactNode, useMemo, useState } from "react";

const LOGINS = { none: "no login", password: "login by password", token: "login by token" };

function describeAttempt(attempt: Attempt): string {
  const { via, rewrite, tls, fallsBackToHttp, caFile, hasClientCertificate, auth, configKeys } = attempt;
  const trust = {
    "plain-http": "plain HTTP",
    "system-ca": "the system's CAs",
    "custom-ca": `CA ${caFile}`,
    unverified: "certificate not verified",
  };
  return [
    via === "mirror" ? "Mirror" : "Default endpoint",
    rewrite && `rewritten by ${rewrite.pattern}`,
    fallsBackToHttp && "HTTPS first, then plain HTTP",
    trust[tls],
    hasClientCertificate && "client certificate",
    LOGINS[auth],
    configKeys.length > 0 ? `configs entry ${configKeys.join(" and ")}` : "no configs entry",
  ]
    .filter(isPresent)
    .join(" · ");
}

function Tries({ resolution }: { resolution?: Resolution }): ReactNode {
  if (!resolution) return <StateBadge state="stuck">Not an image name</StateBadge>;
  return (
    <ol className="list-decimal space-y-1 pl-5 text-xs leading-5">
      {resolution.usesEmbedded && <li>The embedded registry, if another node has the image</li>}
      {resolution.attempts.map((attempt, i) => (
        <li key={i}>
          <p className="font-mono wrap-anywhere">{attempt.url}</p>
          <p className="text-soft">{describeAttempt(attempt)}</p>
        </li>
      ))}
    </ol>
  );
}

/** Where a node with this registries.yaml would look for each image. */
export function Attempts({ text, view }: { text: string; view: AirGap }): ReactNode {
  const [disableDefaultEndpoint = view.disablesDefaultEndpoint, setDisabled] = useState<boolean>();
  const [extra, setExtra] = useState("");
  const registries = useMemo(() => parseRegistries(text), [text]);
  const node = { disableDefaultEndpoint, hasEmbeddedRegistry: view.hasEmbeddedRegistry };
  const needed = [...view.pulls, ...view.images].map(({ image }) => image);
  const images = unique([extra.trim(), ...needed]).filter(isPresent);
  return (
    <Section
      title="What a node would try"
      intro="In this order, until one has the image. A failed pull shows only one of the errors."
    >
      <div className="grid items-end gap-x-6 gap-y-2 md:grid-cols-2">
        <TextField label="Try another image" placeholder="nginx:1.27" value={extra} onChange={setExtra} />
        <div className="pb-1.5">
          <Checkbox
            label="The node has disable-default-registry-endpoint"
            checked={disableDefaultEndpoint}
            onChange={setDisabled}
          />
        </div>
      </div>
      {images.length === 0 ? (
        <Empty title="No images are known">Type one above.</Empty>
      ) : (
        <Table label="What a node would try" stacks columns={["Image", "Addresses"]}>
          {images.map((image) => (
            <tr key={image}>
              <th scope="row" className="w-1/3 min-w-36 font-mono text-xs leading-5 wrap-anywhere">
                {image}
              </th>
              <td className="min-w-48">
                <Tries resolution={resolveImage(registries, image, node)} />
              </td>
            </tr>
          ))}
        </Table>
      )}
    </Section>
  );
}
