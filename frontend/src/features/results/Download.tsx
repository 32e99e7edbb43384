import { Button } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { ActionButton } from "../../ui/controls";
import { queryText } from "./filters";

export function Download({
  href,
  refusal,
  children,
}: {
  href: string;
  refusal?: string | null;
  children: string;
}) {
  const look = { variant: "default", leftSection: <IconDownload size={16} />, children };
  if (refusal) return <ActionButton {...look} refusal={refusal} onClick={() => {}} />;
  return <Button {...look} component="a" href={href} download />;
}

export function ExportCsv({ query, empty }: { query: object; empty: boolean }) {
  const href = `/api/trials.csv${queryText({ ...query, purpose: "production" })}`;
  return (
    <Download href={href} refusal={empty ? "There are no results to export." : null}>
      Export CSV
    </Download>
  );
}
