import { Button, Pagination, Stack, Text, TextInput } from "@mantine/core";
import { IconCylinder, IconPlus, IconSearch } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";
import { api, type Schemas } from "../../api/client";
import { useCell } from "../../live/CellContext";
import { Empty, Loaded } from "../../ui/feedback";
import { plural, words } from "../../ui/format";
import { Page } from "../../ui/layout";
import { PartDrawing } from "./PartDrawing";
import classes from "./parts.module.css";
import { describe, specOf } from "./shapes";

const PER_PAGE = 12;

function Cards({ parts }: { parts: Schemas["Part"][] }) {
  const [{ text, page }, setView] = useState({ text: "", page: 1 });
  const { cell } = useCell();
  const inUse = api.useQuery("get", "/api/recipes", {
    params: { query: { cell_id: cell.id, in_use: true } },
  });
  const found = parts
    .filter(({ name }) => name.toLowerCase().includes(text.trim().toLowerCase()))
    .toReversed();
  return (
    <>
      {parts.length > PER_PAGE && (
        <TextInput
          aria-label="Find a part"
          placeholder="Find a part"
          maw={320}
          leftSection={<IconSearch size={16} />}
          onChange={(event) => setView({ text: event.target.value, page: 1 })}
        />
      )}
      {found.length === 0 && <Text c="dimmed">No part has such a name.</Text>}
      <div className={classes.cards}>
        {found.slice((page - 1) * PER_PAGE, page * PER_PAGE).map((part) => {
          const taught = inUse.data?.filter((recipe) => recipe.part_id === part.id).length;
          return (
            <Link key={part.id} to={`/parts/${part.id}`} className={classes.card}>
              <PartDrawing spec={specOf(part)} photoId={part.photo_id} figures={part.cad?.figures} />
              <Stack gap={2} p="sm">
                <Text fw={560}>{part.name}</Text>
                <Text size="xs" c="dimmed">
                  {describe(part)}
                </Text>
                <Text size="xs">
                  {taught ? `Taught for ${plural(taught, "lighting")}` : taught === 0 && "Not taught yet"}
                </Text>
              </Stack>
            </Link>
          );
        })}
      </div>
      <Pagination
        total={Math.ceil(found.length / PER_PAGE)}
        value={page}
        onChange={(next) => setView({ text, page: next })}
        hideWithOnePage
        size="xl"
        getControlProps={(control) => ({ "aria-label": `${words(control)} page` })}
      />
    </>
  );
}

export function PartsPage() {
  const parts = api.useQuery("get", "/api/parts");
  const add = !!parts.data?.length && (
    <Button component={Link} to="/parts/new" leftSection={<IconPlus size={16} />}>
      New part
    </Button>
  );
  const actions = (
    <>
      <Button component={Link} to="/parts/import" variant="default">
        Import a recipe
      </Button>
      <Button component={Link} to="/parts/cad" variant="default">
        Import CAD files
      </Button>
      {add}
    </>
  );
  return (
    <Page title="Parts" about="Each is a peg and its hole." actions={actions}>
      <Loaded query={parts}>
        {(rows) =>
          rows.length ? (
            <Cards parts={rows} />
          ) : (
            <Empty icon={IconCylinder} title="No parts yet" next={{ to: "/parts/new", label: "New part" }}>
              Add one with its shape, its sizes, and a colour or photo of its surface, or import its CAD
              files.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
