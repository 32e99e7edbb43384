import { Button } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { lazy, Suspense } from "react";
import { useLocation, useNavigate, useParams } from "react-router";
import { Loaded } from "../../ui/feedback";
import { Page } from "../../ui/layout";

const Player = lazy(() => import("./Player"));

function source({ trialId, demonstrationId, jobId, name }: Record<string, string | undefined>) {
  const part = (text = "") => encodeURIComponent(text);
  if (name) {
    const file = `/api/jobs/${part(jobId)}/files/${part(name)}`;
    return { title: `Replay of ${name}`, replay: `${file}/replay`, download: file };
  }
  const owner = trialId ? `/api/trials/${part(trialId)}` : `/api/demonstrations/${part(demonstrationId)}`;
  const title = `Replay of a ${trialId ? "trial" : "demonstration"}`;
  return { title, replay: `${owner}/replay`, download: `${owner}/recording` };
}

export function ReplayPage() {
  const { title, replay, download } = source(useParams());
  const navigate = useNavigate();
  const cameFromConsole = useLocation().key !== "default";
  const actions = (
    <>
      {cameFromConsole && (
        <Button variant="default" onClick={() => navigate(-1)}>
          Back
        </Button>
      )}
      <Button
        component="a"
        href={download}
        download
        variant="default"
        leftSection={<IconDownload size={16} />}
      >
        Download MCAP
      </Button>
    </>
  );
  return (
    <Page title={title} actions={actions}>
      <Suspense fallback={<Loaded query={{ data: undefined, error: null }}>{() => null}</Loaded>}>
        <Player key={replay} url={replay} />
      </Suspense>
    </Page>
  );
}
