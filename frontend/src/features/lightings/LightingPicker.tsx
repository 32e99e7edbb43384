import { Radio, Stack } from "@mantine/core";
import { useState } from "react";
import type { Schemas } from "../../api/client";
import choices from "../../ui/choices.module.css";
import { Fold } from "../../ui/controls";
import { LightingDrawing } from "./LightingDrawing";
import { LightingForm } from "./LightingForm";

interface Props {
  lightings: Schemas["Lighting"][];
  value: number | undefined;
  onChange: (id: number) => void;
}

export function LightingPicker({ lightings, value, onChange }: Props) {
  const [addedId, setAddedId] = useState(0);
  return (
    <Stack gap="xs">
      <Radio.Group aria-label="Lighting" value={`${value}`} onChange={(id) => onChange(Number(id))}>
        <div className={choices.row}>
          {lightings.map((lighting) => (
            <Radio.Card key={lighting.id} value={`${lighting.id}`} className={choices.choice}>
              <LightingDrawing lighting={lighting} />
              {lighting.name}
            </Radio.Card>
          ))}
        </div>
      </Radio.Group>
      <Fold key={addedId} label="New lighting" forced={lightings.length === 0}>
        <LightingForm
          onAdded={({ id }) => {
            setAddedId(id);
            onChange(id);
          }}
        />
      </Fold>
    </Stack>
  );
}
