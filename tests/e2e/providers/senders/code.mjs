import { sign as signAsGitHub } from "@octokit/webhooks-methods";
import { basic, mac, sha1, standard, stripeStyle, withTime } from "../styles.mjs";

export const code = {
  "app-store-connect": mac("x-apple-signature", "hmacsha256="),
  "azure-devops": basic,
  bitbucket: mac("x-hub-signature", "sha256="),
  buildkite: stripeStyle("x-buildkite-signature", "signature", "timestamp"),
  circleci: mac("circleci-signature", "v2=later,v1="),
  clickup: mac("x-signature"),
  expo: mac("expo-signature", "sha1=", sha1),
  gitea: mac("x-gitea-signature"),
  github: {
    sign: async ({ key, body, id }) => ({
      "x-hub-signature-256": await signAsGitHub(key, body),
      "x-github-delivery": id,
    }),
  },
  gitlab: standard,
  jira: mac("x-hub-signature", "sha256="),
  linear: { ...mac("linear-signature"), ...withTime(({ ms }) => ({ webhookTimestamp: ms })) },
};
