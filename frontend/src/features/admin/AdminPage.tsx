import { Button } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import { Link } from "react-router";
import { useRole } from "../../shell/role";
import { Empty } from "../../ui/feedback";
import { Page } from "../../ui/layout";
import { People } from "./People";
import { PlcPanel } from "./PlcPanel";
import { WebhookPanel } from "./WebhookPanel";

export function NotForYou({ reason }: { reason: string }) {
  return (
    <Empty icon={IconLock} title="Not for your role" next={{ to: "/overview", label: "Go to Overview" }}>
      {reason}
    </Empty>
  );
}

export function AdminPage() {
  const reason = useRole("admin");
  return (
    <Page
      title="Admin"
      about="Who may do what, and who hears of ended jobs."
      actions={
        !reason && (
          <Button component={Link} to="/admin/workers" variant="default">
            Workers
          </Button>
        )
      }
    >
      {reason ? (
        <NotForYou reason={reason} />
      ) : (
        <>
          <People />
          <WebhookPanel />
          <PlcPanel />
        </>
      )}
    </Page>
  );
}
