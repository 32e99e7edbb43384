import { Anchor, Text } from "@mantine/core";
import { IconBellCheck } from "@tabler/icons-react";
import { Link } from "react-router";
import { api, PAGED } from "../../api/client";
import { useCells } from "../../live/CellContext";
import { Empty, Loaded, More } from "../../ui/feedback";
import { dateTime } from "../../ui/format";
import { Page, Panel, Row, Rows } from "../../ui/layout";
import { useOpenAlarms } from "./open";
import { Recovery } from "./Recovery";

function History() {
  const closed = api.useInfiniteQuery(
    "get",
    "/api/alarms",
    { params: { query: { open: false, limit: 20 } } },
    PAGED,
  );
  const alarms = closed.data?.pages.flatMap((page) => page.items);
  if (!alarms?.length) return null;
  return (
    <Panel title="Earlier alarms" flush>
      <Rows>
        {alarms.map((alarm) => (
          <Row key={alarm.id}>
            <Text size="sm" c="dimmed" w={170}>
              {dateTime(alarm.raised_at)}
            </Text>
            <Text size="sm" flex="2 1 260px">
              <Anchor component={Link} to={`/jobs/${alarm.job.id}`} inherit fw={560}>
                {alarm.title}
              </Anchor>
              <Text span display="block" size="xs" c="dimmed">
                {alarm.cell_name}: {alarm.cause}
              </Text>
            </Text>
            <Text size="sm" flex="1 1 200px">
              {alarm.resolution}
            </Text>
          </Row>
        ))}
      </Rows>
      <More query={closed} />
    </Panel>
  );
}

export function AlarmsPage() {
  const open = useOpenAlarms();
  const { cells } = useCells();
  return (
    <Page
      title="Alarms"
      about="A job that ends early or warns waits here until someone decides how to go on."
    >
      <Loaded query={open}>
        {({ items }) =>
          items.length ? (
            items.map((alarm) => {
              const cell = cells.find(({ id }) => id === alarm.cell_id);
              return cell && <Recovery key={alarm.id} alarm={alarm} cell={cell} />;
            })
          ) : (
            <Empty icon={IconBellCheck} title="No open alarm" next={{ to: "/", label: "Go to Operate" }}>
              No job is waiting for a decision.
            </Empty>
          )
        }
      </Loaded>
      <History />
    </Page>
  );
}
