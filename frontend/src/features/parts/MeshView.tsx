import { Group, Slider, Switch, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import type { Schemas } from "../../api/client";
import { Problem } from "../../ui/feedback";
import classes from "./parts.module.css";
import type { openStage } from "./stage";

const MOST_MARKS = 60;

interface Props {
  /** Of the peg's STL file, then the hole's. */
  urls: [string, string];
  travelMm: number;
  holes?: Schemas["Hole"][];
  chosen?: number | null;
  onChoose?: (holeNumber: number) => void;
}

async function download(url: string) {
  const response = await fetch(url);
  if (!response.ok) throw new Error("The meshes could not be fetched. Reload the page.");
  return response.arrayBuffer();
}

/** The peg in its hole, to turn and to pull apart. Its library is fetched only by pages that show it. */
export function MeshView({ urls, travelMm, holes = [], chosen, onChoose }: Props) {
  const { data, error } = useQuery({
    queryKey: ["meshes", ...urls],
    queryFn: () => Promise.all([import("./stage"), Promise.all(urls.map(download))]),
    staleTime: "static",
    gcTime: 0,
  });
  const host = useRef<HTMLDivElement>(null);
  const [stage, setStage] = useState<ReturnType<typeof openStage> | "unavailable">();
  const [view, setView] = useState<{ project: (mm: number[]) => [number, number] }>();
  const [pose, setPose] = useState({ raisedMm: 0, seeThrough: true });

  useEffect(() => {
    if (!data) return;
    try {
      const opened = data[0].openStage(host.current!, data[1], (project) => setView({ project }));
      setStage(opened);
      return opened.close;
    } catch {
      setStage("unavailable");
    }
  }, [data]);
  useEffect(() => void (typeof stage === "object" && stage.pose(pose)), [stage, pose]);

  return (
    <>
      <div className={classes.stage}>
        <div ref={host} role="img" aria-label="The peg and its hole in 3D" />
        {view &&
          holes.slice(0, MOST_MARKS).map((hole, index) => {
            const [x, y] = view.project(hole.centre_mm);
            return (
              <button
                key={hole.centre_mm.join()}
                aria-label={`Hole ${index + 1}`}
                aria-pressed={chosen === index + 1}
                style={{ left: `${100 * x}%`, top: `${100 * y}%` }}
                onClick={() => onChoose?.(index + 1)}
              >
                {index + 1}
              </button>
            );
          })}
      </div>
      <Problem error={stage === "unavailable" ? "This browser has no WebGL, so it cannot draw 3D." : error} />
      <Group px="md" py="sm" gap="sm">
        <Text size="sm">Pull out</Text>
        <Slider
          thumbLabel="Pull out"
          flex={1}
          miw={80}
          max={Math.ceil(travelMm + 5)}
          step={0.5}
          label={(mm) => `${mm} mm`}
          value={pose.raisedMm}
          onChange={(raisedMm) => setPose({ ...pose, raisedMm })}
        />
        <Switch
          label="See through"
          checked={pose.seeThrough}
          onChange={(event) => setPose({ ...pose, seeThrough: event.target.checked })}
        />
      </Group>
    </>
  );
}

export const jobMeshes = (jobId: string): [string, string] => [
  `/api/jobs/${jobId}/files/peg.stl`,
  `/api/jobs/${jobId}/files/hole.stl`,
];

export const partMeshes = ({ id, cad }: Schemas["Part"]): [string, string] => [
  `/api/parts/${id}/meshes/peg?${cad?.peg}`,
  `/api/parts/${id}/meshes/hole?${cad?.hole}`,
];
