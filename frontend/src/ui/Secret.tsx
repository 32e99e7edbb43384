import { Button, CopyButton, Group, TextInput } from "@mantine/core";

/** A link or key to pass on. */
export function Secret({ label, about, value }: { label: string; about: string; value: string }) {
  return (
    <Group align="flex-end" gap="xs" wrap="nowrap">
      <TextInput
        label={label}
        description={about}
        value={value}
        readOnly
        flex={1}
        miw={0}
        onFocus={(event) => event.target.select()}
      />
      <CopyButton value={value}>
        {({ copied, copy }) => (
          <Button variant="default" onClick={copy} aria-label={`Copy: ${label}`}>
            {copied ? "Copied" : "Copy"}
          </Button>
        )}
      </CopyButton>
    </Group>
  );
}
