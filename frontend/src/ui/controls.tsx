import {
  Button,
  NumberInput,
  Stack,
  Tooltip,
  UnstyledButton,
  type ButtonProps,
  type NumberInputProps,
} from "@mantine/core";
import { IconChevronDown, IconChevronRight } from "@tabler/icons-react";
import { createContext, use, useState, type MouseEvent, type ReactNode } from "react";
import { useRole } from "../shell/role";

const Refused = createContext<string | null | undefined>(null);

/** Disables every `ActionButton` inside, with this reason, as a disabled fieldset would. */
export function Refuse({ because, children }: { because?: string | null; children: ReactNode }) {
  return <Refused value={use(Refused) ?? because}>{children}</Refused>;
}

interface ActionButtonProps extends ButtonProps {
  /** Disables the button, and says why on hover, focus or touch. */
  refusal?: string | null;
  onClick: () => void;
}

/** Never a submit button: Enter in a field must not move a robot. */
export function ActionButton({ refusal: own, onClick, ...props }: ActionButtonProps) {
  const refusal = use(Refused) ?? own;
  const click = (event: MouseEvent) => {
    if (!refusal && event.detail < 2) onClick(); // a double click counts once
  };
  return (
    <Tooltip label={refusal} disabled={!refusal}>
      <Button {...props} data-disabled={!!refusal || undefined} aria-disabled={!!refusal} onClick={click} />
    </Tooltip>
  );
}

interface NumberFieldProps extends Omit<NumberInputProps, "value" | "onChange"> {
  value?: number;
  onChange: (value: number) => void;
  unit?: string;
}

/** Reports NaN while empty, and never clamps: the server holds the bounds, and names the one that is broken. */
export function NumberField({ value, onChange, unit, ...props }: NumberFieldProps) {
  const [typed, setTyped] = useState<number | string>(value ?? "");
  return (
    <NumberInput
      value={typed}
      onChange={(text) => {
        setTyped(text);
        onChange(text === "" ? NaN : Number(text));
      }}
      hideControls
      rightSection={unit}
      rightSectionWidth={unit ? 20 + 7 * unit.length : undefined}
      rightSectionPointerEvents="none"
      rightSectionProps={{ style: { fontSize: "0.8125rem", color: "var(--mantine-color-dimmed)" } }}
      {...props}
    />
  );
}

/** Settings that few need. `forced` opens it, so that an error inside is never hidden. */
export function Fold({ label, forced, children }: { label: string; forced?: boolean; children: ReactNode }) {
  const [opened, setOpened] = useState(false);
  const open = opened || !!forced;
  const Chevron = open ? IconChevronDown : IconChevronRight;
  return (
    <div>
      <UnstyledButton onClick={() => setOpened(!open)} aria-expanded={open} c="dimmed" fz="sm" py={4}>
        <Chevron size={14} style={{ verticalAlign: -2 }} /> {label}
      </UnstyledButton>
      <div hidden={!open} style={{ marginTop: 8 }}>
        {children}
      </div>
    </div>
  );
}

/** Asks in place, since a dialog would block Stop. */
export function ConfirmButton({
  confirm,
  onClick,
  children,
  ...props
}: ActionButtonProps & { confirm: string }) {
  const [asking, setAsking] = useState(false);
  const click = () => {
    setAsking(!asking);
    if (asking) onClick();
  };
  return (
    <span onBlur={() => setAsking(false)} style={{ flex: "none" }}>
      <ActionButton {...props} variant={asking ? "filled" : "default"} color="red.9" onClick={click}>
        {asking ? confirm : children}
      </ActionButton>
    </span>
  );
}

export function DeleteButton({ refusal, ...props }: ActionButtonProps) {
  return (
    <ConfirmButton {...props} confirm="Delete for good" refusal={useRole("engineer") ?? refusal}>
      Delete
    </ConfirmButton>
  );
}

/** Enter submits it, so it is never for anything that moves a cell. */
export function Form({ onSubmit, children }: { onSubmit: () => void; children: ReactNode }) {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      <Stack gap="sm">{children}</Stack>
    </form>
  );
}
