import type { Schemas } from "../../api/client";
import { OUTLINE_SIZE, SHAPES, type Spec } from "./shapes";

const WIDTH = 320;
const HEIGHT = 200;

interface Props {
  spec: Spec;
  photoId: string | null | undefined;
  figures?: Schemas["CadFigures"];
}

/** The seated peg from above, to scale: the surface, the gap around the peg, and a rule of 10 mm. */
export function PartDrawing({ spec, photoId, figures }: Props) {
  const sizeMm = figures?.size_mm ?? Math.max(spec.size_mm || 0, 1);
  const photoMm = Math.max(spec.surface_mm || 0, 1);
  const perMm =
    WIDTH / (photoId ? Math.max(Math.min(photoMm, 10 * sizeMm), 3 * sizeMm) : Math.max(40, 3 * sizeMm));
  const photoSide = Math.max(photoMm * perMm, WIDTH);
  const scale = figures ? perMm : (sizeMm * perMm) / OUTLINE_SIZE;
  const rings = figures?.outline_mm.map((ring) => `M${ring.map(([x, y]) => [x, -y!]).join(" ")}z`);
  const outline = rings?.join("") ?? SHAPES[spec.shape].outline;
  return (
    <svg
      viewBox={`${-WIDTH / 2} ${-HEIGHT / 2} ${WIDTH} ${HEIGHT}`}
      display="block"
      role="img"
      aria-label="The part from above"
    >
      <rect x="-50%" y="-50%" width="100%" height="100%" fill={spec.surface} />
      {photoId && (
        <image
          href={`/api/photos/${photoId}/thumbnail`}
          x={-photoSide / 2}
          y={(-photoSide * HEIGHT) / WIDTH / 2}
          width={photoSide}
          height={(photoSide * HEIGHT) / WIDTH}
          preserveAspectRatio="xMidYMid slice"
        />
      )}
      <path
        d={outline}
        transform={`scale(${scale})`}
        fill={spec.peg_color}
        fillRule="evenodd"
        stroke="#14171b"
        strokeWidth={(Math.max(spec.clearance_mm || 0, 0) * perMm) / scale}
        paintOrder="stroke"
      />
      <g transform={`translate(${8 - WIDTH / 2} ${HEIGHT / 2 - 26})`}>
        <rect width={10 * perMm + 52} height={18} rx={3} fill="#0e1013" opacity={0.7} />
        <path d={`M6 6v6m0-3h${10 * perMm}m0-3v6`} stroke="#fff" />
        <text x={10 * perMm + 12} y={12.5} fontSize={10} fill="#fff">
          10 mm
        </text>
      </g>
    </svg>
  );
}
