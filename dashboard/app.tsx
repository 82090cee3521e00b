/** The shell: sign-in, navigation and the page that the address names. */

import type { JSX } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { Dialog } from "./components/dialog.tsx";
import { DeadEnd } from "./components/states.tsx";
import { TopBar } from "./components/top-bar.tsx";
import { CallbacksPage } from "./pages/callbacks.tsx";
import { DeliveriesPage } from "./pages/deliveries.tsx";
import { DeliveryPage } from "./pages/delivery.tsx";
import { EndpointPage } from "./pages/endpoint.tsx";
import { EndpointsPage } from "./pages/endpoints.tsx";
import { KeysPage } from "./pages/keys.tsx";
import { SearchPage } from "./pages/search.tsx";
import { SignIn } from "./pages/sign-in.tsx";
import { WaiterPage } from "./pages/waiter.tsx";
import { WaitersPage } from "./pages/waiters.tsx";
import { notice, prompt } from "./state/feedback.ts";
import { keepFocus, takePlace } from "./state/place.ts";
import { useResource } from "./state/resource.ts";
import { type Route, route } from "./state/route.ts";
import { apiKey, identify } from "./state/session.ts";

export function App(): JSX.Element {
  return apiKey.value === null ? <SignIn /> : <Shell />;
}

function Shell(): JSX.Element {
  const main = useRef<HTMLElement>(null);
  const { href, section, id, query, isReturn } = route.value;
  const place = `${section}/${id}`;
  useResource("caller", identify);
  useLayoutEffect(() => keepFocus(main.current as HTMLElement), []);
  // Filters and refreshes leave the scroll position and the focus alone.
  useLayoutEffect(
    () => takePlace(route.value, main.current as HTMLElement),
    [place, query.q, query.after, query.before, isReturn && href],
  );
  // A dialog speaks of "this" record and may hold a secret, so it ends with its page.
  useLayoutEffect(() => closeDialog, [place]);
  return (
    <>
      <TopBar {...route.value} />
      <main ref={main} tabIndex={-1}>
        <Page key={place} {...route.value} />
      </main>
      {prompt.value && <Dialog key={prompt.value.title} {...prompt.value} />}
      <output class="notice">{notice.value}</output>
    </>
  );
}

function closeDialog(): void {
  prompt.value = null;
}

function Page({ section, id, query }: Route): JSX.Element {
  const [error] = useErrorBoundary();
  if (error) return <DeadEnd title="This page could not be shown" detail={error.message} />;
  switch (section) {
    case "endpoints":
      return id ? <EndpointPage id={id} /> : <EndpointsPage query={query} />;
    case "waiters":
      return id ? <WaiterPage id={id} /> : <WaitersPage query={query} />;
    case "deliveries":
      return id ? <DeliveryPage id={id} /> : <DeliveriesPage query={query} />;
    case "callbacks":
      return <CallbacksPage query={query} />;
    case "keys":
      return <KeysPage query={query} />;
    case "search":
      return <SearchPage query={query} />;
    default:
      return <DeadEnd title="Not found" detail="The dashboard has no such page." />;
  }
}
