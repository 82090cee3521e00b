/** Keeping objects in a jurisdiction. Rust is given an `env` whose namespaces reach no others. */

const NAMESPACES = ["ENDPOINTS", "REGISTRY", "SENDERS"] as const;

export type Env = Record<(typeof NAMESPACES)[number], DurableObjectNamespace> & {
  JURISDICTION?: unknown;
};

/** Rust keeps an isolate's caches for as long as it is given the same `env`. */
const edges = new WeakMap<Env, Env>();

/** The edge goes by the setting. Rust calls no object if that names no jurisdiction. */
export function forEdge(env: Env): Env {
  if (!env.JURISDICTION) return env;
  const placed = edges.get(env) ?? within(env, String(env.JURISDICTION).trim().toLowerCase());
  edges.set(env, placed);
  return placed;
}

/** An object goes by where it is, so that its data stays there whatever becomes of the setting. */
export function forObject(state: DurableObjectState, env: Env): Env {
  return within(env, state.id.jurisdiction);
}

function within(env: Env, jurisdiction: string | undefined): Env {
  if (!jurisdiction) return env;
  // Asked for at each call, where a refusal becomes that call's error.
  const restricted = (binding: DurableObjectNamespace) => ({
    getByName: (name: string, options?: DurableObjectNamespaceGetDurableObjectOptions) =>
      binding.jurisdiction(jurisdiction as DurableObjectJurisdiction).getByName(name, options),
  });
  const namespaces = Object.fromEntries(NAMESPACES.map((name) => [name, restricted(env[name])]));
  return { ...env, ...namespaces, UNRESTRICTED_REGISTRY: env.REGISTRY } as Env;
}
