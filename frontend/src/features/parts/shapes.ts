import type { Schemas } from "../../api/client";

export type Spec = Required<Schemas["PartFields"]>;
export type Shape = Spec["shape"];

/** The server fills in every field that a request left out. */
export const specOf = (part: Schemas["Part"]) => part.spec as Spec;

/** `outline` is an SVG path around the origin, `OUTLINE_SIZE` wide along the shape's size. */
export const OUTLINE_SIZE = 20;
export const SHAPES: Record<Shape, { label: string; size: string; outline: string }> = {
  round: { label: "Round", size: "Diameter", outline: "M-10 0a10 10 0 1 0 20 0a10 10 0 1 0-20 0z" },
  square: { label: "Square", size: "Across flats", outline: "M-10-10h20v20h-20z" },
  hexagon: {
    label: "Hexagon",
    size: "Across flats",
    outline: "M0-11.55L10-5.77V5.77L0 11.55L-10 5.77V-5.77z",
  },
  d: { label: "D-shaft", size: "Diameter", outline: "M-8-6a10 10 0 1 0 16 0z" },
  triangle: { label: "Triangle", size: "Longest side", outline: "M-10 6H10L-2.03-6.71z" },
};

export function describe(part: Schemas["Part"]) {
  const { shape, depth_mm } = specOf(part);
  const { size_mm, clearance_mm } = part.cad?.figures ?? specOf(part);
  const kind = part.cad ? "From CAD" : SHAPES[shape].label;
  return `${kind}, ${size_mm} mm, clearance ${clearance_mm} mm, ${depth_mm} mm deep`;
}
