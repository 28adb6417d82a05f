import { useState } from "preact/hooks";
import { call, may, post } from "../lib/api";
import { count } from "../lib/format";
import { useResource } from "../lib/live";
import { projectPath, useQuery, useTitle, withQuery } from "../lib/router";
import type { Page, Project } from "../lib/types";
import { Badge, Card, Empty, Facts, Heading, Loaded, Notice, Time } from "../parts/basics";
import { Dialog } from "../parts/forms";
import { Pager } from "../parts/lists";

function ProjectState({ project }: { project: Project }) {
  if (!project.deployed) return <Badge status="cancelled">undeployed</Badge>;
  return project.problem ? (
    <Badge status="missed">reload rejected</Badge>
  ) : (
    <Badge status="succeeded">deployed</Badge>
  );
}

export function Projects() {
  useTitle("Projects");
  const [{ after }] = useQuery();
  const projects = useResource<Page<Project>>(withQuery("/projects", { after }));
  return (
    <>
      <Heading title="Projects" />
      <Card>
        <Loaded from={projects}>
          {(page) =>
            page.items.length ? (
              <>
                <table class="plain">
                  <thead>
                    <tr>
                      <th>Project</th>
                      <th>State</th>
                      <th>Version</th>
                      <th>Flows</th>
                      <th>From</th>
                    </tr>
                  </thead>
                  <tbody>
                    {page.items.map((project) => (
                      <tr key={project.name}>
                        <td>
                          <a class="flow-link" href={projectPath(project.name)}>
                            {project.name}
                          </a>
                        </td>
                        <td>
                          <ProjectState project={project} />
                        </td>
                        <td data-label="Version">{project.version}</td>
                        <td data-label="Flows">{project.flows}</td>
                        <td class="mono soft clip reason" title={project.path}>
                          {project.path}
                        </td>
                      </tr>
                    ))}
                  </tbody>
                </table>
                <footer>
                  <Pager page={page} noun="project" />
                </footer>
              </>
            ) : (
              <Empty title="No projects yet">
                <code>cronwright deploy PATH</code> makes one of a flow file or a directory.
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}

function Versions({
  project,
  onRedeploy,
}: {
  project: Project;
  onRedeploy?: (version: number) => void;
}) {
  return (
    <table class="plain">
      <thead>
        <tr>
          <th>Version</th>
          <th>Deployed</th>
          <th>By</th>
          <th>Digest</th>
          <th />
        </tr>
      </thead>
      <tbody>
        {project.versions?.map(({ version, deployedAt, deployedBy, digest }) => (
          <tr key={version}>
            <td data-label="Version">
              <strong>{version}</strong>
            </td>
            <td>
              <Time at={deployedAt} style="dayAndMinute" />
            </td>
            <td>{deployedBy}</td>
            <td class="mono soft wide-only">{digest.slice(0, 12)}</td>
            <td class="number">
              {project.deployed && version === project.version ? (
                <Badge status="succeeded">current</Badge>
              ) : (
                onRedeploy && <button onClick={() => onRedeploy(version)}>Redeploy</button>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function ProjectPage({ project }: { project: Project }) {
  const [asked, setAsked] = useState<"undeploy" | number>();
  const { name } = project;
  const path = projectPath(name);
  const isAdmin = may("admin", name);
  const onClose = () => setAsked(undefined);
  return (
    <>
      <Heading
        above={<a href="/projects">Projects</a>}
        title={
          <>
            {name} <ProjectState project={project} />
          </>
        }
      >
        {isAdmin && project.deployed && (
          <button onClick={() => setAsked("undeploy")}>Undeploy</button>
        )}
      </Heading>
      {project.problem && (
        <Notice tone="warn">
          <pre class="diagnostics" tabIndex={0}>
            {project.problem}
          </pre>
        </Notice>
      )}
      <Card>
        <Facts
          facts={[
            ["From", <span class="mono">{project.path}</span>],
            [
              "Flows",
              <a href={withQuery("/", { project: name })}>{count(project.flows, "flow")}</a>,
            ],
            ["History", <a href={withQuery("/runs", { project: name })}>All its runs</a>],
          ]}
        />
      </Card>
      <Card title="Versions">
        <Versions project={project} onRedeploy={isAdmin ? setAsked : undefined} />
      </Card>
      {asked === "undeploy" && (
        <Dialog
          title={`Undeploy ${name}?`}
          verb="Undeploy"
          danger
          onSubmit={() => call("DELETE", path)}
          onClose={onClose}
        >
          <p>
            Nothing more is scheduled, and queued runs are cancelled. Runs under way finish, and the
            history stays.
          </p>
        </Dialog>
      )}
      {typeof asked === "number" && (
        <Dialog
          title={`Redeploy version ${asked}?`}
          verb="Redeploy"
          onSubmit={() => post(`${path}/redeploy`, { version: asked })}
          onClose={onClose}
        >
          <p>
            Its stored files become version {project.version + 1}. The files on disk are not
            changed, and a server that watches them deploys them again at their next change or its
            next start.
          </p>
        </Dialog>
      )}
    </>
  );
}

export function ProjectView({ name }: { name: string }) {
  useTitle(name);
  return (
    <Loaded from={useResource<Project>(projectPath(name))}>
      {(project) => <ProjectPage project={project} />}
    </Loaded>
  );
}
