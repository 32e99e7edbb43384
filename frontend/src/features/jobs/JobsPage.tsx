import { Anchor, Button, Progress, Table, Text } from "@mantine/core";
import { IconListDetails } from "@tabler/icons-react";
import { Link } from "react-router";
import { api, PAGED, type Schemas } from "../../api/client";
import { Empty, Loaded, More } from "../../ui/feedback";
import { dateTime, NONE } from "../../ui/format";
import { Page, Panel } from "../../ui/layout";
import { isActive, JOB_POLL_MS, jobDuration, JobState } from "./status";

function JobRow({ job }: { job: Schemas["Job"] }) {
  return (
    <Table.Tr>
      <Table.Td c="dimmed" w={56} visibleFrom="sm">
        {job.number}
      </Table.Td>
      <Table.Td style={{ overflowWrap: "anywhere" }}>
        <Anchor component={Link} to={`/jobs/${job.id}`} size="sm" fw={500}>
          {job.title}
        </Anchor>
        <Text size="xs" c="dimmed" lineClamp={1}>
          {isActive(job) ? job.stage : job.message}
        </Text>
      </Table.Td>
      <Table.Td>
        <JobState job={job} />
        {job.state === "running" && (
          <Progress value={100 * job.fraction} size={4} mt={6} aria-label="Progress" />
        )}
      </Table.Td>
      <Table.Td className="numeric" visibleFrom="sm">
        {job.trials ? `${job.successes} of ${job.trials}` : NONE}
      </Table.Td>
      <Table.Td className="numeric" visibleFrom="sm">
        {jobDuration(job) ?? NONE}
      </Table.Td>
      <Table.Td className="numeric" visibleFrom="md">
        {dateTime(job.created_at)}
      </Table.Td>
    </Table.Tr>
  );
}

export function JobsPage() {
  const jobs = api.useInfiniteQuery(
    "get",
    "/api/jobs",
    {},
    {
      ...PAGED,
      refetchInterval: ({ state }) => !!state.data?.pages[0]?.items.some(isActive) && JOB_POLL_MS,
    },
  );
  const train = (
    <Button component={Link} to="/jobs/train" variant="default">
      New train job
    </Button>
  );
  return (
    <Page title="Jobs" about="Everything that was taught, run and trained." actions={train}>
      <Loaded query={jobs}>
        {({ pages }) =>
          pages[0]?.items.length ? (
            <Panel title="Newest first" flush>
              <Table>
                <Table.Thead>
                  <Table.Tr>
                    <Table.Th visibleFrom="sm">No.</Table.Th>
                    <Table.Th>Job</Table.Th>
                    <Table.Th>State</Table.Th>
                    <Table.Th className="numeric" visibleFrom="sm">
                      Seated
                    </Table.Th>
                    <Table.Th className="numeric" visibleFrom="sm">
                      Took
                    </Table.Th>
                    <Table.Th className="numeric" visibleFrom="md">
                      Asked
                    </Table.Th>
                  </Table.Tr>
                </Table.Thead>
                <Table.Tbody>
                  {pages
                    .flatMap((page) => page.items)
                    .map((job) => (
                      <JobRow key={job.id} job={job} />
                    ))}
                </Table.Tbody>
              </Table>
              <More query={jobs} />
            </Panel>
          ) : (
            <Empty icon={IconListDetails} title="No jobs yet" next={{ to: "/parts/new", label: "New part" }}>
              Teaching a part makes the first one.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
