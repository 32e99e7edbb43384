import { Input, Slider, Stack, Text } from "@mantine/core";
import { useState } from "react";
import type { Schemas } from "../../api/client";
import { Panel } from "../../ui/layout";
import { isActive } from "../jobs/status";
import { PictureView } from "../operate/PictureView";
import classes from "./touch.module.css";

/** The camera's frame, live or as it last was, with the simulator's picture laid over it. */
export function LineupView({ job }: { job: Schemas["Job"] }) {
  const [share, setShare] = useState(50);
  const file = (name: string) =>
    job.files.some((one) => one.name === name) ? `/api/jobs/${job.id}/files/${name}` : null;
  const [expected, seen] = [file("expected.png"), file("seen.png")];
  return (
    <Panel title="Camera line-up" aside="Nothing moves">
      <div className={classes.lineup}>
        <div className={classes.overlay}>
          {seen && <img src={seen} alt="What the camera last saw" />}
          {!seen && isActive(job) && <PictureView stream="sight" absent="Waiting for the camera" />}
          {expected && (
            <img src={expected} alt="What the camera should see" style={{ opacity: share / 100 }} />
          )}
        </div>
        <Stack>
          <Text fw={560}>{isActive(job) ? job.stage : job.message}</Text>
          <Text size="sm" c="dimmed">
            The simulator's picture lies over the camera's. Where the two agree, the peg and the plate have
            single edges. The step ends by itself once they have agreed for 2 s.
          </Text>
          <Input.Wrapper label="From the camera's picture to the simulator's">
            <Slider
              value={share}
              onChange={setShare}
              label={null}
              thumbLabel="Share of the simulator's picture"
            />
          </Input.Wrapper>
        </Stack>
      </div>
    </Panel>
  );
}
