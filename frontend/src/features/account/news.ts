/** Telling a person that a job has ended, through the browser's notifications or else in the page. */

import { useLocalStorage } from "@mantine/hooks";
import { notifications } from "@mantine/notifications";
import { useEffect, useRef, useState } from "react";
import { useNavigate } from "react-router";
import { api, type Schemas } from "../../api/client";
import { words } from "../../ui/format";
import { isActive } from "../jobs/status";

type Job = Schemas["Job"];

const NOTABLE = ["teach", "run", "demonstrate", "train", "tune"];
const IN_PAGE = "This browser allows no notifications, so news appears in the page.";

const useWanted = () => useLocalStorage({ key: "pegwise-news", defaultValue: false });
const permission = () => ("Notification" in window ? Notification.permission : "denied");

export function useNewsSwitch() {
  const [on, setOn] = useWanted();
  const [allowed, setAllowed] = useState(permission);
  const set = (wanted: boolean) => {
    setOn(wanted);
    if (wanted && allowed === "default") void Notification.requestPermission().then(setAllowed);
  };
  return { on, set, limit: on && allowed !== "granted" ? IN_PAGE : null };
}

function tell(job: Job, open: () => void) {
  const [title, body] = [`${words(job.state)}: ${job.title}`, job.message ?? ""];
  if (permission() === "granted")
    try {
      new Notification(title, { body, tag: job.id }).addEventListener("click", open); // one for all tabs
      return;
    } catch {
      // Phones grant the permission, but only to installed apps.
    }
  const color = job.state === "succeeded" ? undefined : "red";
  notifications.show({ id: job.id, title, message: body, color, autoClose: false });
}

/** The live socket's `changed` fetches these anew, also in a hidden tab. */
function useEnds(query: { kind?: "train"; limit: number }) {
  const [enabled] = useWanted();
  const navigate = useNavigate();
  const jobs = api.useQuery("get", "/api/jobs", { params: { query } }, { enabled }).data?.items;
  const known = useRef<Set<string> | null>(null);
  useEffect(() => {
    if (!enabled || !jobs) return void (known.current = null);
    const ended = jobs.filter((job) => !isActive(job) && job.state !== "cancelled");
    for (const job of ended) {
      const here = NOTABLE.includes(job.kind) && (job.kind === "train") === !!query.kind;
      if (here && known.current?.has(job.id) === false)
        tell(job, () => {
          focus();
          void navigate(`/jobs/${job.id}`);
        });
    }
    known.current = new Set(ended.map(({ id }) => id));
  }, [enabled, jobs, navigate, query.kind]);
}

export function News() {
  useEnds({ limit: 40 });
  useEnds({ kind: "train", limit: 50 }); // one outlasts many newer jobs
  return null;
}
