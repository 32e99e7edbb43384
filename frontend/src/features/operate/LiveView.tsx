import type { ReactNode } from "react";
import type { Skill } from "../../api/catalog";
import { useCell } from "../../live/CellContext";
import { ForcePlot } from "./ForcePlot";
import classes from "./operate.module.css";
import { PictureView } from "./PictureView";
import { Readouts } from "./Readouts";

const STREAMS = {
  seam: {
    wrist: "Pictures come while a job runs",
    overview: "No picture yet",
    seam: "Shown during insertions",
  },
  touch: {
    fixed: "Pictures come while a job runs",
    sight: "Shown during insertions",
    overview: "No picture yet",
    tactile: "No flow yet",
  },
} as const;

/** What the cell sees and feels, with the sensors of one skill. `children` stand right below the pictures. */
export function LiveView({ skill, children }: { skill: Skill; children?: ReactNode }) {
  const { simulated } = useCell().cell;
  const streams = Object.entries(STREAMS[skill]).filter(([stream]) => simulated || stream !== "overview");
  return (
    <div className={classes.live}>
      <div className={classes.pictures} data-skill={skill}>
        {streams.map(([stream, absent]) => (
          <PictureView key={stream} stream={stream as keyof (typeof STREAMS)[Skill]} absent={absent} />
        ))}
      </div>
      {children}
      <Readouts />
      <ForcePlot />
    </div>
  );
}
