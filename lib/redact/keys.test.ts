import { describe, expect, it } from "vitest";
import { isSecretScalarKey, isSecretSetting } from "./keys";

describe("isSecretScalarKey", () => {
  it.each([
    "password",
    "DB_PASS",
    "adminPwd",
    "apiKey",
    "APIKey",
    "client-secret",
    "licenseKey",
    "auth",
    "bootstrapToken",
    "maxMindLicenseKey",
    "minIOSecretKey",
  ])("takes %s for a secret", (key) => {
    expect(isSecretScalarKey(key)).toBe(true);
  });

  it.each(["existingSecret", "secretName", "imagePullSecrets", "passwordFile", "topologyKey", "bypass", "tokenUrl"])(
    "lets %s be read",
    (key) => {
      expect(isSecretScalarKey(key)).toBe(false);
    },
  );
});

describe("isSecretSetting", () => {
  it.each([
    ["anything", "text", true],
    ["pin", 1234, true],
    ["credentials.cloud", "text", true],
    ["passwords.registry", "text", true],
    ["backup.s3.bucket", "backups", false],
    ["auth.existingSecret", "db", false],
    ["imagePullSecrets[0]", "login", false],
    ["auth.passwordPolicy.minLength", 12, false],
    ["hook", "https://a.test/x81", true],
    ["image.tag", "v1", false],
    ["workers", 3, false],
    ["password", "false", false],
  ])("%s=%s gives %s", (key, value, isSecret) => {
    expect(isSecretSetting(key, value)).toBe(isSecret);
  });
});
