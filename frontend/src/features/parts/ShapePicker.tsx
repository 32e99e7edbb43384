import { Radio } from "@mantine/core";
import choices from "../../ui/choices.module.css";
import { SHAPES, type Shape } from "./shapes";

export function ShapePicker({ value, onChange }: { value: Shape; onChange: (shape: Shape) => void }) {
  return (
    <Radio.Group label="Shape of the peg" value={value} onChange={(shape) => onChange(shape as Shape)}>
      <div className={choices.row}>
        {Object.entries(SHAPES).map(([shape, { label, outline }]) => (
          <Radio.Card key={shape} value={shape} className={choices.choice}>
            <svg viewBox="-14 -13 28 31" height={46} aria-hidden>
              <path
                d={outline}
                fill="currentColor"
                fillOpacity={0.14}
                stroke="currentColor"
                strokeWidth={0.8}
              />
              <path d="M-10 13.5v3m0-1.5h20m0-1.5v3" stroke="currentColor" strokeWidth={0.45} />
            </svg>
            {label}
          </Radio.Card>
        ))}
      </div>
    </Radio.Group>
  );
}
