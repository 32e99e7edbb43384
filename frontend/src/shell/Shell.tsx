import { Outlet, ScrollRestoration } from "react-router";
import { api } from "../api/client";
import { News } from "../features/account/news";
import { CellProvider, useCell } from "../live/CellContext";
import { Loaded } from "../ui/feedback";
import { Banner } from "./Banner";
import { Navigation } from "./Navigation";
import classes from "./shell.module.css";
import { SignIn } from "./SignIn";
import { StatusBar } from "./StatusBar";

function Main() {
  return (
    <main className={classes.main} id="main" tabIndex={-1}>
      <Banner />
      <div className={classes.content} data-stale={useCell().lost || undefined}>
        <Outlet />
      </div>
    </main>
  );
}

export function Shell() {
  const session = api.useQuery("get", "/api/session");
  if (session.data === null) return <SignIn />;
  return (
    <Loaded query={session}>
      {(user) => (
        <CellProvider>
          <button className={classes.skip} onClick={() => document.getElementById("main")!.focus()}>
            Skip to the page
          </button>
          <StatusBar />
          <Navigation user={user!} />
          <Main />
          <News />
          <ScrollRestoration />
        </CellProvider>
      )}
    </Loaded>
  );
}
