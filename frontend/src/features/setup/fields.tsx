/** Inputs that are bound to a dotted path of the set-up, as the server names it in its errors. */

import { Checkbox, Group, Input, Select, TextInput } from "@mantine/core";
import type { UseFormReturnType } from "@mantine/form";
import { createContext, use } from "react";
import { NumberField } from "../../ui/controls";

export type Draft = Record<string, unknown>;

export const FormContext = createContext<UseFormReturnType<Draft> | null>(null);

export function useField<T>(path: string) {
  const form = use(FormContext)!;
  const value = path.split(".").reduce<unknown>((at, key) => (at as Draft | undefined)?.[key], form.values);
  return { value: value as T, error: form.errors[path], set: (next: T) => form.setFieldValue(path, next) };
}

interface Props {
  path: string;
  label: string;
  description?: string;
}

export function TextField({ path, ...props }: Props) {
  const { value, error, set } = useField<string>(path);
  return <TextInput value={value ?? ""} error={error} onChange={(e) => set(e.target.value)} {...props} />;
}

export function Amount({ path, ...props }: Props & { unit?: string }) {
  const { value, error, set } = useField<number | null>(path);
  return <NumberField value={value ?? undefined} error={error} onChange={set} {...props} />;
}

export function Choice({ path, options, ...props }: Props & { options: Record<string, string> }) {
  const { value, error, set } = useField<string>(path);
  const data = Object.entries(options).map(([key, label]) => ({ value: key, label }));
  return (
    <Select allowDeselect={false} {...{ value, error, data }} onChange={(key) => set(key!)} {...props} />
  );
}

export function Tick({ path, ...props }: Props) {
  const { value, set } = useField<boolean>(path);
  return <Checkbox checked={!!value} onChange={(e) => set(e.target.checked)} {...props} />;
}

/** Several numbers under one label. With `optional`, leaving all of them empty means none. */
export function Vector({ path, label, description, names = ["x", "y", "z"], optional }: VectorProps) {
  const { errors } = use(FormContext)!;
  const { value, error, set } = useField<number[] | null>(path);
  const change = (index: number, number: number) => {
    const next = names.map((_, at) => (at === index ? number : (value?.[at] ?? NaN)));
    set(optional && next.every(Number.isNaN) ? null : next);
  };
  const first = error ?? names.map((_, index) => errors[`${path}.${index}`]).find(Boolean);
  return (
    <Input.Wrapper label={label} description={description} error={first} labelElement="div">
      <Group grow gap={6} my={2}>
        {names.map((name, index) => (
          <NumberField
            key={name}
            aria-label={`${label} ${name}`}
            unit={name}
            value={value?.[index]}
            onChange={(number) => change(index, number)}
          />
        ))}
      </Group>
    </Input.Wrapper>
  );
}

interface VectorProps extends Props {
  names?: string[];
  optional?: boolean;
}
