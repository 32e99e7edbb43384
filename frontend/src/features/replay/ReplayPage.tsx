import { Button } from "@mantine/core";
import { lazy, Suspense, type ComponentProps } from "react";
import { useLocation, useNavigate, useParams } from "react-router";
import { Loaded } from "../../ui/feedback";
import { Page } from "../../ui/layout";
import { Download } from "../results/Download";

const Player = lazy(() => import("./Player"));

export function LazyPlayer(props: ComponentProps<typeof Player>) {
  return (
    <Suspense fallback={<Loaded query={{ data: undefined, error: null }}>{() => null}</Loaded>}>
      <Player key={props.url} {...props} />
    </Suspense>
  );
}

export function ReplayActions({ download, refusal }: { download: string; refusal?: string | null }) {
  const navigate = useNavigate();
  const cameFromConsole = useLocation().key !== "default";
  return (
    <>
      {cameFromConsole && (
        <Button variant="default" onClick={() => navigate(-1)}>
          Back
        </Button>
      )}
      <Download href={download} refusal={refusal}>
        Download MCAP
      </Download>
    </>
  );
}

function source({ demonstrationId, jobId, name }: Record<string, string | undefined>) {
  const part = (text = "") => encodeURIComponent(text);
  if (name) {
    const file = `/api/jobs/${part(jobId)}/files/${part(name)}`;
    return { title: `Replay of ${name}`, replay: `${file}/replay`, download: file };
  }
  const owner = `/api/demonstrations/${part(demonstrationId)}`;
  return { title: "Replay of a demonstration", replay: `${owner}/replay`, download: `${owner}/recording` };
}

/** Of a demonstration or a job's file. */
export function ReplayPage() {
  const { title, replay, download } = source(useParams());
  return (
    <Page title={title} actions={<ReplayActions download={download} />}>
      <LazyPlayer url={replay} />
    </Page>
  );
}
