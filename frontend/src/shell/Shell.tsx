import { Outlet, ScrollRestoration } from "react-router";
import { api } from "../api/client";
import { CellProvider } from "../live/CellContext";
import { Loaded } from "../ui/feedback";
import { Banner } from "./Banner";
import { Navigation } from "./Navigation";
import classes from "./shell.module.css";
import { SignIn } from "./SignIn";
import { StatusBar } from "./StatusBar";

export function Shell() {
  const session = api.useQuery("get", "/api/session");
  if (session.data === null) return <SignIn />;
  return (
    <Loaded query={session}>
      {(user) => (
        <CellProvider>
          <StatusBar />
          <Navigation user={user!} />
          <main className={classes.main}>
            <Banner />
            <div className={classes.content}>
              <Outlet />
            </div>
          </main>
          <ScrollRestoration />
        </CellProvider>
      )}
    </Loaded>
  );
}
