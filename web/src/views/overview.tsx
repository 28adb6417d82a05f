import { useState } from "preact/hooks";
import { count } from "../lib/format";
import { useResource } from "../lib/live";
import { useQuery, useTitle, withQuery } from "../lib/router";
import type { Flow, Page, Summary } from "../lib/types";
import { Badge, Card, Empty, FlowLink, Heading, Loaded, Time } from "../parts/basics";
import { FlowFilters, Legend, Pager, Strip } from "../parts/lists";
import { Problems } from "./problems";

export function FlowState({ flow }: { flow: Flow }) {
  if (flow.paused) return <Badge status="paused" />;
  if (flow.running) return <Badge status="running" />;
  if (flow.queued) return <Badge status="queued" />;
  return flow.failures ? <Badge status="failed">failing</Badge> : null;
}

export function scheduleOf(flow: Flow): string {
  if (!flow.deployed) return "No longer deployed";
  return flow.schedule ?? (flow.active ? "Runs only when asked" : "Inactive");
}

export function NoFlows({ filtered }: { filtered: boolean }) {
  return filtered ? (
    <Empty title="No flow matches">
      Try other words, or <a href={location.pathname}>clear the filters</a>.
    </Empty>
  ) : (
    <Empty title="No flows yet">
      Write one with <code>cronwright init</code>, then start it with{" "}
      <code>cronwright deploy PATH</code>. The <a href="/builder">schedule builder</a> helps with
      the times.
    </Empty>
  );
}

function FlowTable({ flows }: { flows: Flow[] }) {
  return (
    <table class="flows">
      <thead>
        <tr>
          <th>Flow</th>
          <th>Last success</th>
          <th>Next tick</th>
          <th>Recent ticks</th>
        </tr>
      </thead>
      <tbody>
        {flows.map((flow) => (
          <tr key={`${flow.project}/${flow.flow}`}>
            <td class="name">
              <div class="titled">
                <FlowLink {...flow} />
                <FlowState flow={flow} />
              </div>
              <small class="clip" title={scheduleOf(flow)}>
                {scheduleOf(flow)}
              </small>
            </td>
            <td data-label="Last success">
              {flow.lastSuccessAt ? (
                <Time at={flow.lastSuccessAt} />
              ) : (
                <span class="faint">Never</span>
              )}
            </td>
            <td data-label="Next" class={flow.paused ? "faint" : undefined}>
              {flow.paused && !flow.paused.until ? "When resumed" : <Time at={flow.nextTick} />}
            </td>
            <td class="recent">{flow.schedule && <Strip ticks={flow.recent} />}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Overview() {
  const [{ search, project, state, after }] = useQuery();
  const [problemsShown, setProblemsShown] = useState(4);
  const summary = useResource<Summary>(`/status?limit=${problemsShown}`);
  const flows = useResource<Page<Flow>>(withQuery("/flows", { search, project, state, after }));
  const problems = Object.values(summary.data?.problemCounts ?? {}).reduce((a, b) => a + b, 0);
  useTitle(problems ? count(problems, "problem") : "Overview");
  return (
    <>
      <Heading title={problems ? `${count(problems, "problem")} to look at` : "Overview"} />
      <Loaded from={summary}>
        {(data) => (
          <Problems summary={data} onShowAll={() => setProblemsShown(problemsShown + 50)} />
        )}
      </Loaded>
      <Card title="Flows" tools={<FlowFilters />}>
        <Loaded from={flows}>
          {(page) =>
            page.items.length ? (
              <>
                <FlowTable flows={page.items} />
                <footer>
                  <Legend extra={["unrecorded"]} />
                  <Pager page={page} noun="flow" />
                </footer>
              </>
            ) : (
              <NoFlows filtered={Boolean(search ?? project ?? state ?? after)} />
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
