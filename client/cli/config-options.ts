/** What `dev` and `deploy` share on the command line. */

/** The options that choose a wrangler config, and an environment in it. */
export const CONFIG_OPTIONS = {
  config: { value: "FILE", help: "The wrangler config. Default: the one that `init` wrote" },
  env: { value: "NAME", help: "A wrangler environment, such as staging" },
} as const;
