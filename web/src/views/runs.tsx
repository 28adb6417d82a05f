import { useResource } from "../lib/live";
import { useQuery, useTitle, withQuery } from "../lib/router";
import type { Page, Run } from "../lib/types";
import { Card, Empty, Heading, Loaded } from "../parts/basics";
import { Pager, ProjectFilter, RunTable, StatusFilter } from "../parts/lists";

export function Runs() {
  useTitle("Runs");
  const [{ project, status, after }] = useQuery();
  const runs = useResource<Page<Run>>(
    withQuery("/runs", { flow: project && `${project}/*`, status, after }),
  );
  return (
    <>
      <Heading title="Runs">
        <ProjectFilter />
        <StatusFilter />
      </Heading>
      <Card>
        <Loaded from={runs}>
          {(page) =>
            page.items.length ? (
              <>
                <RunTable runs={page.items} withFlow />
                <footer>
                  <Pager page={page} noun="record" />
                </footer>
              </>
            ) : (
              <Empty title="No records">
                {(project ?? status) ? (
                  <a href="/runs">Clear the filters</a>
                ) : (
                  <>
                    Every tick leaves one. The <a href="/">overview</a> shows when the next is due.
                  </>
                )}
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
