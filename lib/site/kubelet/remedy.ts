import { isPresent } from "@/lib/kube/collections";
import { isMap, nest } from "@/lib/kube/json";
import { applyMergePatch } from "@/lib/kube/merge-patch";
import type { Distribution } from "@/lib/kube/nodes";
import { listOf } from "@/lib/kube/text";
import type { JsonMap } from "@/lib/kube/types";
import { configDirOf, restartSteps, type Step } from "@/lib/site/step";
import { toYaml } from "@/lib/yaml/write";
import { formatFlagValue } from "./flag-value";
import { flagOfSetting, type Setting } from "./settings";

export interface KubeletTarget {
  platform: Distribution | "kubeadm" | "kind";
  /** The kubelet's version, as the Node reports it. */
  version?: string;
  role?: "server" | "agent";
  /** The node's `data-dir` argument, if it has one. */
  dataDir?: string;
  /** Rancher provisions the node, and so writes its config files. */
  isRancherProvisioned?: boolean;
}

export interface KubeletForm {
  id:
    | "kubelet-arg"
    | "drop-in"
    | "config-file"
    | "join-v1beta3"
    | "join-v1beta4"
    | "kubeadm-patch"
    | "kind-node"
    | "kind-cluster";
  title: string;
  /** The file on the node, where it is a whole one. */
  path?: string;
  content: string;
  steps: Step[];
}

export interface KubeletRemedy {
  forms: KubeletForm[];
  /** The settings that only a configuration file can set. */
  withoutFlag: string[];
  notes: string[];
}

export interface WantedSetting extends Setting {
  /** The node has it as a flag already, to no effect. */
  hasFlagFailed?: boolean;
}

export type KubeadmVersion = "v1beta3" | "v1beta4";
type Flag = { name: string; value: string };

const KUBEADM_VERSIONS: KubeadmVersion[] = ["v1beta3", "v1beta4"];
const FIRST_MINOR_WITH_DROP_INS = 32;

const isFlagOnly = ({ name }: Setting): boolean => name.startsWith("--");

function flagOf(setting: WantedSetting): Flag | undefined {
  if (setting.hasFlagFailed) return undefined;
  const { flag, syntax } = flagOfSetting(setting.name) ?? { flag: isFlagOnly(setting) && setting.name.slice(2) };
  return flag ? { name: flag, value: formatFlagValue(setting.value, syntax ?? "text") } : undefined;
}

/** The part of a JoinConfiguration that gives these settings to one node, as flags. */
function joinConfigurationOf(settings: readonly Setting[], version: KubeadmVersion): JsonMap {
  const flags = settings.map(flagOf).filter(isPresent);
  const kubeletExtraArgs =
    version === "v1beta4" ? flags : Object.fromEntries(flags.map(({ name, value }) => [name, value]));
  return { apiVersion: `kubeadm.k8s.io/${version}`, kind: "JoinConfiguration", nodeRegistration: { kubeletExtraArgs } };
}

export function kubeletConfigurationOf(settings: readonly Setting[]): JsonMap {
  return settings
    .filter((setting) => !isFlagOnly(setting))
    .map(({ name, value }) => nest(name.split("."), value))
    .filter(isMap)
    .reduce(applyMergePatch, { apiVersion: "kubelet.config.k8s.io/v1beta1", kind: "KubeletConfiguration" });
}

/** The ways to give these settings to a node so that they take effect, best first. */
export function kubeletRemedy(settings: readonly WantedSetting[], target: KubeletTarget): KubeletRemedy {
  const { platform } = target;
  const flagless = settings.filter((setting) => !flagOf(setting));
  const withoutFlag = flagless.filter(({ hasFlagFailed }) => !hasFlagFailed).map(({ name }) => name);
  const failed = settings.filter(({ hasFlagFailed }) => hasFlagFailed).map(({ name }) => name);
  const isJoining = platform === "kind" || platform === "kubeadm";
  const forms = isJoining
    ? (platform === "kind" ? kindForms : kubeadmForms)(settings, flagless)
    : distributionForms(settings, flagless, platform, target);
  const maps = settings
    .filter((one) => isMap(one.value) && one.name !== "featureGates" && flagOf(one))
    .map(({ name }) => name);
  const notes = [
    withoutFlag.length > 0 &&
      `The kubelet has no flag for ${listOf(withoutFlag)}. Only a configuration file can set that.`,
    failed.length > 0 &&
      `The node has a flag for ${listOf(failed)} already, and it did not take. If a restart does not change that, use a file.`,
    maps.length > 0 && `A flag replaces all of ${listOf(maps)}. Add the present keys that you want to keep.`,
    target.isRancherProvisioned &&
      "Rancher manages this node's config. To reach new nodes too, set kubelet-arg under spec.rkeConfig.machineSelectorConfig of its Cluster.",
  ];
  return { forms: forms.filter(isPresent), withoutFlag, notes: notes.filter(isPresent) };
}

type Forms = (KubeletForm | false)[];

function distributionForms(
  settings: readonly Setting[],
  flagless: Setting[],
  distribution: Distribution,
  target: KubeletTarget,
): Forms {
  const { version = "", role, dataDir = `/var/lib/rancher/${distribution}` } = target;
  const hasDropIns = Number(/^v?1\.(\d+)/.exec(version)?.[1]) >= FIRST_MINOR_WITH_DROP_INS;
  const configDir = configDirOf(distribution);
  const file = (id: KubeletForm["id"], title: string, path: string, value: JsonMap, ...more: Step[]): KubeletForm => ({
    id,
    title,
    path,
    content: toYaml(value),
    steps: [
      { text: `Save it as ${path} on the node. If that file exists, add to it.` },
      ...more,
      ...restartSteps(distribution, role),
    ],
  });
  const args = settings
    .map(flagOf)
    .filter(isPresent)
    .map(({ name, value }) => `${name}=${value}`);
  const configPath = `${configDir}/kubelet.yaml`;
  const argsPath = `${configDir}/config.yaml.d/90-kubelet.yaml`;
  return [
    // The + appends. Without it, this file would replace the arguments of config.yaml.
    args.length > 0 && file("kubelet-arg", "As flags, which win over every file", argsPath, { "kubelet-arg+": args }),
    hasDropIns &&
      !settings.every(isFlagOnly) &&
      file(
        "drop-in",
        "As a drop-in file",
        `${dataDir}/agent/etc/kubelet.conf.d/90-custom.conf`,
        kubeletConfigurationOf(settings),
        {
          text: "Remove any kubelet-arg for the same settings, since a flag wins over this file.",
        },
      ),
    !hasDropIns &&
      flagless.length > 0 &&
      file("config-file", "As a configuration file", configPath, kubeletConfigurationOf(flagless), {
        text: `Name it in ${argsPath}. If a kubelet-arg names a config file already, add the settings to that one instead.`,
        snippet: toYaml({ "kubelet-arg+": [`config=${configPath}`] }),
      }),
  ];
}

function kubeadmForms(settings: readonly Setting[], flagless: Setting[]): Forms {
  const joins = KUBEADM_VERSIONS.map((version): KubeletForm => ({
    id: `join-${version}`,
    title: `As flags, in a ${version} JoinConfiguration${version === "v1beta4" ? " (kubeadm 1.31 and later)" : ""}`,
    content: toYaml(joinConfigurationOf(settings, version)),
    steps: [
      { text: "Merge it into the file that you give to kubeadm join --config." },
      {
        text: "On a node that has joined already, add the flags to /var/lib/kubelet/kubeadm-flags.env, and restart the kubelet.",
      },
    ],
  }));
  const directory = "/etc/kubernetes/patches";
  return [
    ...(flagless.length < settings.length ? joins : []),
    flagless.length > 0 && {
      id: "kubeadm-patch",
      title: "As a kubeadm patch",
      path: `${directory}/kubeletconfiguration+merge.yaml`,
      content: toYaml(kubeletConfigurationOf(flagless)),
      steps: [
        {
          text: "Save it on the node, and name its folder in the JoinConfiguration.",
          snippet: toYaml({ patches: { directory } }),
        },
      ],
    },
  ];
}

function kindForms(settings: readonly Setting[], flagless: Setting[]): Forms {
  const recreate = { text: "Create the cluster again. kind reads this file only then." };
  const patches = (values: JsonMap[]): string => toYaml({ kubeadmConfigPatches: values.map(toYaml) });
  return [
    flagless.length < settings.length && {
      id: "kind-node",
      title: "As flags, for one joining node",
      content: patches(KUBEADM_VERSIONS.map((version) => joinConfigurationOf(settings, version))),
      steps: [
        { text: "Put it under the node in the kind file, in place of its KubeletConfiguration patch." },
        { text: "Keep both shapes. kind applies the one that it generates, and skips the other." },
        recreate,
      ],
    },
    !settings.every(isFlagOnly) && {
      id: "kind-cluster",
      title: "For every node",
      content: patches([kubeletConfigurationOf(settings)]),
      steps: [{ text: "Put it at the top level of the kind file." }, recreate],
    },
  ];
}
