import type { Schemas } from "../../api/client";

const RADIANS = Math.PI / 180;

/** From above, with the camera at the bottom: where the lamp stands, and where the peg's shadow falls. */
export function LightingDrawing({ lighting }: { lighting: Schemas["NewLighting"] }) {
  const { azimuth_deg = 0, elevation_deg = 90, intensity = 0, ambient = 0, color } = lighting;
  const slant = Math.cos(elevation_deg * RADIANS) || 0;
  const lit = Math.min(intensity + ambient, 1) || 0;
  return (
    <svg viewBox="-26 -24 52 54" height={52} aria-hidden style={{ flex: "none" }}>
      <circle r={20} fill="#0e1013" />
      <circle r={20} fill={color} fillOpacity={0.9 * lit} stroke="#98a1ad" strokeWidth={0.75} />
      <g transform={`rotate(${-azimuth_deg || 0})`}>
        <path
          d={`M0 0V${-15 * slant}`}
          stroke="#0e1013"
          strokeOpacity={0.4}
          strokeWidth={8}
          strokeLinecap="round"
        />
        <circle r={4} fill="#5d6673" />
        <circle cy={7 + 13 * slant} r={3.25} fill="#f5b74e" stroke="#9a5b00" strokeWidth={0.75} />
      </g>
      <path d="M-5 30v-4h3l-1-3h6l-1 3h3v4z" fill="#98a1ad" />
    </svg>
  );
}
