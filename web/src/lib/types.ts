// The API's requests and replies: the output of `cronwright manual types`. Instants are RFC 3339.

export interface Page<Item> {
  items: Item[];
  next: string | null;
  total?: number;
}

export interface Acknowledged {
  flow: string;
  cause: string;
}

export interface AddedCounts {
  count: number;
  waiting: number;
  hasMore: boolean;
}

export interface Argument {
  name: string;
  isText: boolean;
  value: string | null;
}

export interface AuditEntry {
  at: string;
  actor: string;
  action: string;
  project: string | null;
  detail: string | null;
}

export interface Backfill {
  flow: string;
  count: number;
  ticks: BackfillTick[];
  passedOver: number;
  waiting: number;
  notOnRecord: number;
  sourceGone: number;
  sourceGoneReason?: string;
  timezone?: string;
  firstDeployedAt?: string;
  flows?: Backfill[];
  runs?: BackfillRuns;
}

export interface BackfillRuns {
  first: string;
  last: string;
  served: boolean;
  unserved: string[];
}

export interface BackfillTick {
  scheduledAt: string;
  was: Status | null;
  waiting?: boolean;
  source?: string;
}

export interface Burst {
  at: string;
  runs: number;
}

export interface Cause {
  flow: string;
  at: string | null;
  status: Status | null;
  state: string;
  run: string | null;
  reason: string | null;
}

export interface Changed {
  changed: string[];
  flows: string[];
}

export interface Definition {
  description: string | null;
  owner: string | null;
  steps: Step[];
  errorSteps: Step[];
  settings: FlowSettings;
  webhook: Webhook | null;
  arguments: Argument[];
  source: Source | null;
}

export interface Deployed {
  project: string;
  version?: number;
  changed?: boolean;
  served?: boolean;
  deployedVersion?: number | null;
  filesDiffer?: boolean;
  changes?: FlowChange[];
  unsetSecrets?: string[];
  warnings?: string[];
  remarks?: string[];
  diff?: string;
  restores?: number;
}

export interface Diagnostic {
  severity: string;
  file: string;
  line: number;
  column: number;
  message: string;
  hint: string | null;
}

export interface Diff {
  from: number;
  to: number;
  diff: string;
}

export interface Edited {
  project: string;
  version?: number;
  changed?: boolean;
  served?: boolean;
  deployedVersion?: number | null;
  filesDiffer?: boolean;
  changes?: FlowChange[];
  unsetSecrets?: string[];
  warnings?: string[];
  remarks?: string[];
  diff?: string;
  restores?: number;
  loads: boolean;
  diagnostics: Diagnostic[];
}

export interface Error {
  error: ErrorDetail;
}

export interface ErrorDetail {
  code: string;
  message: string;
  unknownName?: boolean;
}

export interface Explanation {
  flow: string;
  at: string;
  timezone: string;
  due: boolean;
  answers: string[];
  records: Run[];
  causes: Cause[];
}

export interface Files {
  project: string;
  version: number;
  origin: string;
  source: string | null;
  timezone: string;
  files: Record<string, string>;
}

export interface Flow {
  project: string;
  flow: string;
  active: boolean;
  schedule: string | null;
  timezone: string | null;
  nextTick: string | null;
  lastSuccessAt: string | null;
  failures: number;
  usualMs: number | null;
  running: number;
  queued: number;
  waitingFor: string | null;
  paused: Pause | null;
  added?: AddedCounts;
  hasWebhook?: boolean;
  deployed: boolean;
  prunedThrough: string | null;
  recent: RecentTick[];
  tickAfterPause: string | null;
  problems?: Problem[];
  backfills?: number;
}

export interface FlowChange {
  flow: string;
  change: string;
  timezone: string;
  before: string[];
  after: string[];
}

export interface FlowSettings {
  overlap: string;
  workers: number;
  concurrencyGroup: string | null;
  runsOn: string | null;
  timeout: string | null;
  attempts: number;
  successWithin: string | null;
  finishWithin: string | null;
  alert: string | null;
}

export interface FlowStatus {
  project: string;
  flow: string;
  active: boolean;
  schedule: string | null;
  timezone: string | null;
  nextTick: string | null;
  lastSuccessAt: string | null;
  failures: number;
  usualMs: number | null;
  running: number;
  queued: number;
  waitingFor: string | null;
  paused: Pause | null;
  added?: AddedCounts;
  hasWebhook?: boolean;
}

export interface Graph {
  flows: GraphFlow[];
  links: Link[];
}

export interface GraphFlow {
  flow: string;
  known: boolean;
  active: boolean;
  schedule: string | null;
  timezone?: string;
  at?: string | null;
  status?: Status | null;
  run?: string;
  waitingFor?: string | null;
  cause?: Cause;
}

export interface Input {
  name: string;
  type: InputType;
  required: boolean;
  default: unknown;
  choices: unknown[] | null;
  description: string | null;
}

export const INPUTTYPES = ["string", "int", "number", "bool", "date"] as const;
export type InputType = (typeof INPUTTYPES)[number];

export interface Key {
  id: string;
  user: string;
  createdAt: string;
  createdBy: string;
  flow: string | null;
  may: string[] | null;
  expiresAt: string | null;
}

export interface Link {
  flow: string;
  after: string;
  inheritsTicks: boolean;
  when: string;
}

export interface Log {
  entries: LogEntry[];
  next: number;
  tail: LogEntry[];
  running: LogEntry[];
}

export interface LogEntry {
  at: string;
  kind: string;
  text: string;
  status?: Status;
  label?: string;
  durationMs?: number;
  depth?: number;
  cpuMs?: number;
  peakMemoryBytes?: number;
}

export interface LogMatch {
  at: string;
  kind: string;
  text: string;
  status?: Status;
  label?: string;
  durationMs?: number;
  depth?: number;
  cpuMs?: number;
  peakMemoryBytes?: number;
  run: string;
  project: string;
  flow: string;
  scheduledAt: string;
}

export interface Mark {
  since: string;
  until: string;
  status: Status;
  run: string;
  count: number;
  madeUp: boolean;
}

export interface Mistake {
  entry?: number;
  key?: string | null;
  message: string;
  hint: string | null;
}

export interface NamedTime {
  text: string;
  at: string;
}

export interface Pause {
  since: string;
  until: string | null;
  reason: string | null;
}

export interface PrivateStore {
  project: string;
  store: string;
  owner: string | null;
}

export interface Problem {
  cause: string;
  project: string;
  flow: string | null;
  message: string;
  times: NamedTime[];
  run: string | null;
  source: string | null;
  since: string | null;
  firstTick: string | null;
  lastTick: string | null;
  count: number;
}

export interface Progress {
  run: Run;
  timezone: string;
  served: boolean;
  log?: Log;
  retryUndecided?: boolean;
  nextAttempt?: string | null;
}

export interface Project {
  name: string;
  version: number;
  path: string;
  deployed: boolean;
  problem: string | null;
  problems: Problem[];
  failedVersion: number | null;
  flows: number;
  versions?: Version[];
  origin?: string;
  source?: string | null;
}

export interface ProjectStatus {
  name: string;
  version: number;
  path: string;
  leader: string | null;
}

export const PUTOUTCOMES = ["created", "changed", "unchanged", "fired"] as const;
export type PutOutcome = (typeof PUTOUTCOMES)[number];

export interface PutSchedule {
  id: string;
  outcome: PutOutcome;
  run?: string | null;
}

export interface RecentTick {
  at: string;
  status: Status | null;
  run: string | null;
}

export interface Replica {
  name: string;
  labels: Record<string, string>;
  since: string;
  stopping: boolean;
  skewMs: number;
  projects: string[] | null;
}

export interface ReportRow {
  project: string | null;
  flow: string | null;
  from: string;
  to: string;
  due: number;
  succeeded: number;
  failed: number;
  missed: number;
  skipped: number;
  cancelled: number;
  pending: number;
  onTime: number;
  onTimeShare: number | null;
  runs: number;
  meanDurationMs: number | null;
  maxDurationMs: number | null;
  totalDurationMs: number;
}

export const ROLES = ["viewer", "operator", "admin"] as const;
export type Role = (typeof ROLES)[number];

export interface Run {
  id: string;
  project: string;
  flow: string;
  entry: string | null;
  source: string | null;
  kind: string;
  scheduledAt: string;
  startedAt: string | null;
  finishedAt: string | null;
  status: Status;
  reason: string | null;
  waitingFor: string | null;
  attempt: number;
  initiator: string;
  replica: string | null;
  count: number;
  lastScheduledAt?: string;
  version?: number;
  timezone?: string;
  times?: NamedTime[];
  attempts?: Run[];
  cancelling?: boolean;
  readyAt?: string;
}

export interface Sample {
  channel: string;
  status: Status;
  run?: string;
  reason?: string | null;
  log?: LogEntry[];
}

export interface Schedule {
  id: string;
  project: string;
  flow: string;
  kind: ScheduleKind;
  schedule?: string;
  times?: Record<string, unknown>[];
  at?: string;
  timezone: string;
  dialect?: string;
  dst?: Record<string, unknown>;
  catchUp?: unknown;
  jitter?: string;
  calendar?: unknown;
  startAt?: string;
  endAt?: string;
  nextTick: string | null;
  paused: string | null;
  dormant: boolean;
  updatedBy: string;
  updatedAt: string;
}

export const SCHEDULEKINDS = ["schedule", "timer"] as const;
export type ScheduleKind = (typeof SCHEDULEKINDS)[number];

export interface SchedulePreview {
  description: string | null;
  ticks: string[];
  timezones: string[];
  notes: Record<string, string>;
  warnings: Mistake[];
  errors: Mistake[];
  yaml: string | null;
}

export interface ScheduleStatus {
  id: string;
  project: string;
  flow: string;
  kind: ScheduleKind;
  schedule?: string;
  times?: Record<string, unknown>[];
  at?: string;
  timezone: string;
  dialect?: string;
  dst?: Record<string, unknown>;
  catchUp?: unknown;
  jitter?: string;
  calendar?: unknown;
  startAt?: string;
  endAt?: string;
  nextTick: string | null;
  paused: string | null;
  dormant: boolean;
  updatedBy: string;
  updatedAt: string;
  description: string | null;
  failures: number;
  lastRun: Run | null;
  fullName?: string;
}

export interface Secret {
  project: string;
  name: string;
  owner: string | null;
  updatedAt: string;
  updatedBy: string;
}

export interface Source {
  file: string;
  line: number;
  text: string;
}

export interface Span {
  since: string;
  until: string | null;
}

export const STATUSES = ["queued", "running", "succeeded", "failed", "timed-out", "cancelled", "interrupted", "skipped", "missed"] as const;
export type Status = (typeof STATUSES)[number];

export interface Step {
  label: string;
  timeout: string | null;
  attempts: number;
}

export interface StoredValue {
  project: string;
  store: string;
  key: string;
  value: unknown;
  updatedAt: string;
}

export interface Summary {
  store: string;
  now: string;
  ok: boolean;
  problems: Problem[];
  problemCounts: Record<string, number>;
  replicas: Replica[];
  projects: ProjectStatus[];
  flowCount: number;
  flows?: FlowStatus[];
}

export interface Tally {
  flow: string;
  run: number;
  caughtUp: number;
  missed: number;
  skipped: number;
}

export interface Ticks {
  description: string | null;
  ticks: string[];
  timezones: string[];
  notes: Record<string, string>;
  warnings: Mistake[];
}

export interface Timeline {
  now: string;
  from: string;
  to: string;
  items: TimelineRow[];
  next: string | null;
  total: number;
  crowds: Burst[];
  crowdsThrough: string;
}

export interface TimelineRow {
  project: string;
  flow: string;
  marks: Mark[];
  coming: string[];
  comingPaused: string[];
  pauses: Pause[];
  outages: Span[];
}

export interface User {
  name: string;
  roles: Record<string, Role>;
}

export interface Version {
  version: number;
  current: boolean;
  deployedAt: string;
  deployedBy: string;
  message: string | null;
  origin: string;
  source: string | null;
  digest: string;
}

export interface Webhook {
  hmac: boolean;
  token: boolean;
}

export interface Operations {
  /** GET /api/v1/status */
  getStatus: {
    request: {
      limit?: number;
      flows?: boolean;
    };
    reply: Summary;
  };
  /** GET /metrics */
  getMetrics: {
    request: {
      flows?: number;
    };
    reply: string;
  };
  /** POST /api/v1/flows/{project}/{flow}/acknowledge */
  acknowledge: {
    request: {
      cause?: string;
      at?: string;
      reason?: string;
    };
    reply: {
      acknowledged: Acknowledged[];
    };
  };
  /** POST /api/v1/projects/{project}/test-alerts */
  testAlerts: {
    request: Record<string, never>;
    reply: {
      samples: Sample[];
    };
  };
  /** GET /api/v1/flows */
  listFlows: {
    request: {
      project?: string;
      search?: string;
      state?: string;
      limit?: number;
      after?: string;
    };
    reply: {
      items: Flow[];
      next: string | null;
      total: number;
    };
  };
  /** GET /api/v1/flows/{project}/{flow} */
  getFlow: {
    request: Record<string, never>;
    reply: {
      project: string;
      flow: string;
      active: boolean;
      schedule: string | null;
      timezone: string | null;
      nextTick: string | null;
      lastSuccessAt: string | null;
      failures: number;
      usualMs: number | null;
      running: number;
      queued: number;
      waitingFor: string | null;
      paused: Pause | null;
      added?: AddedCounts;
      hasWebhook?: boolean;
      deployed: boolean;
      prunedThrough: string | null;
      recent: RecentTick[];
      tickAfterPause: string | null;
      problems?: Problem[];
      backfills?: number;
      inputs: Input[] | null;
    };
  };
  /** GET /api/v1/flows/{project}/{flow}/time */
  readTime: {
    request: {
      text: string;
      ahead?: boolean;
    };
    reply: {
      at: string;
      timezone: string;
    };
  };
  /** GET /api/v1/timeline */
  getTimeline: {
    request: {
      from?: string;
      to?: string;
      project?: string;
      search?: string;
      state?: string;
      limit?: number;
      after?: string;
    };
    reply: Timeline;
  };
  /** GET /api/v1/flows/{project}/{flow}/why */
  explainTick: {
    request: {
      at?: string;
      source?: string;
    };
    reply: Explanation;
  };
  /** GET /api/v1/why */
  explainTicks: {
    request: {
      flow: string;
      at?: string;
      source?: string;
      limit?: number;
      after?: string;
    };
    reply: Page<Explanation>;
  };
  /** GET /api/v1/graph */
  getGraph: {
    request: {
      flow?: string;
      at?: string;
    };
    reply: Graph;
  };
  /** GET /api/v1/flows/{project}/{flow}/ticks */
  listTicks: {
    request: {
      after?: string;
      limit?: number;
    };
    reply: Ticks;
  };
  /** POST /api/v1/schedules/preview */
  previewSchedule: {
    request: {
      schedule?: string;
      times?: unknown[];
      timezone?: string;
      dialect?: string;
      flow?: string;
      after?: string;
      limit?: number;
    };
    reply: SchedulePreview;
  };
  /** POST /api/v1/projects/{project}/simulate */
  simulateProject: {
    request: {
      from?: string;
      to: string;
      outages?: unknown[];
      runTime?: string;
      limit?: number;
    };
    reply: {
      flows: Tally[];
      busiest: Burst[];
      records: Record<string, unknown>[];
      hasMoreRecords: boolean;
    };
  };
  /** POST /api/v1/flows/{project}/{flow}/pause */
  pauseFlow: {
    request: {
      until?: string;
      reason?: string;
    };
    reply: Changed;
  };
  /** POST /api/v1/flows/{project}/{flow}/resume */
  resumeFlow: {
    request: Record<string, never>;
    reply: Changed;
  };
  /** GET /api/v1/runs */
  listRuns: {
    request: {
      flow?: string;
      status?: string;
      source?: string;
      since?: string;
      until?: string;
      newerThan?: string;
      timezones?: boolean;
      limit?: number;
      after?: string;
    };
    reply: Page<Run>;
  };
  /** GET /api/v1/find-run */
  findRun: {
    request: {
      name: string;
    };
    reply: {
      run: string | null;
      flow: string | null;
    };
  };
  /** GET /api/v1/runs/{run} */
  getRun: {
    request: Record<string, never>;
    reply: Run;
  };
  /** POST /api/v1/flows/{project}/{flow}/trigger */
  triggerFlow: {
    request: {
      body?: unknown;
      vars?: Record<string, unknown>;
      key?: string;
    };
    reply: {
      id: string;
      project: string;
      flow: string;
      entry: string | null;
      source: string | null;
      kind: string;
      scheduledAt: string;
      startedAt: string | null;
      finishedAt: string | null;
      status: Status;
      reason: string | null;
      waitingFor: string | null;
      attempt: number;
      initiator: string;
      replica: string | null;
      count: number;
      lastScheduledAt?: string;
      version?: number;
      timezone?: string;
      times?: NamedTime[];
      attempts?: Run[];
      cancelling?: boolean;
      readyAt?: string;
      repeated?: boolean;
    };
  };
  /** POST /api/v1/runs/{run}/retry */
  retryRun: {
    request: {
      resume?: boolean;
      downstream?: boolean;
      dryRun?: boolean;
    };
    reply: {
      id: string;
      project: string;
      flow: string;
      entry: string | null;
      source: string | null;
      kind: string;
      scheduledAt: string;
      startedAt: string | null;
      finishedAt: string | null;
      status: Status;
      reason: string | null;
      waitingFor: string | null;
      attempt: number;
      initiator: string;
      replica: string | null;
      count: number;
      lastScheduledAt?: string;
      version?: number;
      timezone?: string;
      times?: NamedTime[];
      attempts?: Run[];
      cancelling?: boolean;
      readyAt?: string;
      downstream?: Backfill;
    };
  };
  /** POST /api/v1/runs/{run}/cancel */
  cancelRun: {
    request: Record<string, never>;
    reply: Run;
  };
  /** GET /api/v1/runs/{run}/log */
  getLog: {
    request: {
      from?: number;
    };
    reply: Log;
  };
  /** GET /api/v1/runs/{run}/progress */
  getProgress: {
    request: {
      from?: number;
    };
    reply: Progress;
  };
  /** GET /api/v1/logs */
  searchLogs: {
    request: {
      flow?: string;
      grep?: string;
      since?: string;
      until?: string;
      limit?: number;
      after?: string;
    };
    reply: {
      items: LogMatch[];
      next: string | null;
      timezone: string;
    };
  };
  /** GET /api/v1/report */
  getReport: {
    request: {
      flow?: string;
      from?: string;
      to?: string;
      by?: string;
      limit?: number;
      after?: string;
    };
    reply: Page<ReportRow>;
  };
  /** GET /api/v1/report/csv */
  getReportCsv: {
    request: {
      flow?: string;
      from?: string;
      to?: string;
      by?: string;
    };
    reply: {
      csv: string;
    };
  };
  /** POST /api/v1/flows/{project}/{flow}/backfill */
  backfillFlow: {
    request: {
      source?: string;
      from?: string;
      to?: string;
      record?: string;
      ifCount?: number;
      missed?: boolean;
      failed?: boolean;
      downstream?: boolean;
      parallel?: number;
      dryRun?: boolean;
      force?: boolean;
      limit?: number;
    };
    reply: Backfill;
  };
  /** GET /api/v1/flows/{project}/{flow}/backfill */
  getBackfill: {
    request: {
      first: string;
      last: string;
      downstream?: boolean;
    };
    reply: {
      counts: Record<string, Record<string, number>>;
    };
  };
  /** DELETE /api/v1/flows/{project}/{flow}/backfill */
  cancelBackfill: {
    request: {
      first?: string;
      last?: string;
      downstream?: boolean;
    };
    reply: {
      cancelled: number;
    };
  };
  /** GET /api/v1/projects */
  listProjects: {
    request: {
      limit?: number;
      after?: string;
    };
    reply: Page<Project>;
  };
  /** GET /api/v1/projects/{project} */
  getProject: {
    request: Record<string, never>;
    reply: Project;
  };
  /** GET /api/v1/flows/{project}/{flow}/definition */
  getDefinition: {
    request: Record<string, never>;
    reply: Definition;
  };
  /** PUT /api/v1/projects/{project} */
  deployProject: {
    request: {
      files: Record<string, unknown>;
      directory?: string;
      file?: string;
      needs?: unknown[];
      timezone?: string;
      source?: string;
      replace?: boolean;
      dryRun?: boolean;
      message?: string;
      ifVersion?: number;
      dropSchedules?: boolean;
    };
    reply: Deployed;
  };
  /** DELETE /api/v1/projects/{project} */
  undeployProject: {
    request: Record<string, never>;
    reply: Deployed;
  };
  /** GET /api/v1/projects/{project}/files */
  getFiles: {
    request: Record<string, never>;
    reply: Files;
  };
  /** POST /api/v1/projects/{project}/edit */
  editProject: {
    request: {
      files: Record<string, unknown>;
      dryRun?: boolean;
      message?: string;
      ifVersion: number;
      dropSchedules?: boolean;
    };
    reply: Edited;
  };
  /** GET /api/v1/projects/{project}/versions */
  listVersions: {
    request: {
      limit?: number;
      after?: string;
    };
    reply: Page<Version>;
  };
  /** GET /api/v1/projects/{project}/diff */
  diffVersions: {
    request: {
      from?: number;
      to?: number;
    };
    reply: Diff;
  };
  /** POST /api/v1/projects/{project}/rollback */
  rollbackProject: {
    request: {
      to?: number;
      dryRun?: boolean;
      message?: string;
      ifVersion?: number;
      dropSchedules?: boolean;
    };
    reply: Deployed;
  };
  /** POST /api/v1/projects/{project}/redeploy */
  redeployProject: {
    request: {
      version?: number;
      dryRun?: boolean;
      message?: string;
      ifVersion?: number;
      dropSchedules?: boolean;
    };
    reply: Deployed;
  };
  /** GET /api/v1/projects/{project}/values */
  listValues: {
    request: {
      limit?: number;
      after?: string;
    };
    reply: Page<StoredValue>;
  };
  /** GET /api/v1/projects/{project}/values/{store}/{key} */
  getValue: {
    request: Record<string, never>;
    reply: {
      value: unknown;
    };
  };
  /** PUT /api/v1/projects/{project}/values/{store}/{key} */
  setValue: {
    request: {
      value: unknown;
    };
    reply: Record<string, unknown>;
  };
  /** DELETE /api/v1/projects/{project}/values/{store}/{key} */
  removeValue: {
    request: Record<string, never>;
    reply: Record<string, unknown>;
  };
  /** GET /api/v1/projects/{project}/private-stores */
  listPrivateStores: {
    request: {
      limit?: number;
      after?: string;
    };
    reply: Page<PrivateStore>;
  };
  /** PUT /api/v1/projects/{project}/private-stores/{store} */
  makeStorePrivate: {
    request: {
      owner: string;
    };
    reply: PrivateStore;
  };
  /** DELETE /api/v1/projects/{project}/private-stores/{store} */
  shareStore: {
    request: Record<string, never>;
    reply: PrivateStore;
  };
  /** POST /api/v1/session */
  signIn: {
    request: Record<string, never>;
    reply: {
      token: string;
      user: User;
    };
  };
  /** GET /api/v1/session */
  whoAmI: {
    request: Record<string, never>;
    reply: User;
  };
  /** DELETE /api/v1/session */
  signOut: {
    request: Record<string, never>;
    reply: Record<string, unknown>;
  };
  /** DELETE /api/v1/sessions */
  signOutEveryone: {
    request: Record<string, never>;
    reply: {
      ended: number;
    };
  };
  /** POST /api/v1/sign-in-links */
  createSignInLink: {
    request: {
      url?: string;
    };
    reply: {
      link: string;
      lifetime: string;
    };
  };
  /** POST /api/v1/keys */
  createKey: {
    request: {
      user: string;
      flow?: string;
      may?: string;
      expires?: string;
    };
    reply: {
      id: string;
      user: string;
      key: string;
    };
  };
  /** GET /api/v1/keys */
  listKeys: {
    request: {
      user?: string;
      limit?: number;
      after?: string;
    };
    reply: Page<Key>;
  };
  /** DELETE /api/v1/keys/{id} */
  revokeKey: {
    request: Record<string, never>;
    reply: Key;
  };
  /** GET /api/v1/users */
  listUsers: {
    request: {
      limit?: number;
      after?: string;
    };
    reply: Page<User>;
  };
  /** PUT /api/v1/users/{user}/roles/{project} */
  grantRole: {
    request: {
      role: string;
      alsoIn?: unknown[];
    };
    reply: User;
  };
  /** DELETE /api/v1/users/{user}/roles/{project} */
  revokeRole: {
    request: {
      alsoIn?: unknown[];
    };
    reply: User;
  };
  /** DELETE /api/v1/users/{user} */
  removeUser: {
    request: Record<string, never>;
    reply: User;
  };
  /** GET /api/v1/audit */
  listAudit: {
    request: {
      project?: string;
      limit?: number;
      after?: string;
    };
    reply: Page<AuditEntry>;
  };
  /** GET /api/v1/projects/{project}/secrets */
  listSecrets: {
    request: {
      limit?: number;
      after?: string;
    };
    reply: Page<Secret>;
  };
  /** PUT /api/v1/projects/{project}/secrets/{name} */
  setSecret: {
    request: {
      value: string;
      owner?: string;
    };
    reply: {
      project: string;
      name: string;
      owner: string | null;
      remarks: string[];
    };
  };
  /** DELETE /api/v1/projects/{project}/secrets/{name} */
  removeSecret: {
    request: Record<string, never>;
    reply: Record<string, unknown>;
  };
  /** PUT /api/v1/flows/{project}/{flow}/schedules/{id} */
  putSchedule: {
    request: {
      schedule?: string;
      times?: unknown[];
      at?: string;
      timezone?: string;
      dialect?: string;
      dst?: Record<string, unknown>;
      catchUp?: unknown;
      jitter?: string;
      calendar?: unknown;
      startAt?: string;
      endAt?: string;
      body?: unknown;
      vars?: Record<string, unknown>;
    };
    reply: {
      id: string;
      project: string;
      flow: string;
      kind: ScheduleKind;
      schedule?: string;
      times?: Record<string, unknown>[];
      at?: string;
      timezone: string;
      dialect?: string;
      dst?: Record<string, unknown>;
      catchUp?: unknown;
      jitter?: string;
      calendar?: unknown;
      startAt?: string;
      endAt?: string;
      nextTick: string | null;
      paused: string | null;
      dormant: boolean;
      updatedBy: string;
      updatedAt: string;
      outcome: PutOutcome;
      run?: string | null;
    };
  };
  /** POST /api/v1/flows/{project}/{flow}/schedules */
  putSchedules: {
    request: {
      items: unknown[];
    };
    reply: {
      items: PutSchedule[];
    };
  };
  /** GET /api/v1/flows/{project}/{flow}/schedules/{id} */
  getSchedule: {
    request: Record<string, never>;
    reply: {
      id: string;
      project: string;
      flow: string;
      kind: ScheduleKind;
      schedule?: string;
      times?: Record<string, unknown>[];
      at?: string;
      timezone: string;
      dialect?: string;
      dst?: Record<string, unknown>;
      catchUp?: unknown;
      jitter?: string;
      calendar?: unknown;
      startAt?: string;
      endAt?: string;
      nextTick: string | null;
      paused: string | null;
      dormant: boolean;
      updatedBy: string;
      updatedAt: string;
      description: string | null;
      failures: number;
      lastRun: Run | null;
      fullName?: string;
      warnings: string[];
      body?: unknown;
      vars?: Record<string, unknown>;
    };
  };
  /** GET /api/v1/flows/{project}/{flow}/schedules */
  listSchedules: {
    request: {
      failing?: boolean;
      limit?: number;
      after?: string;
    };
    reply: Page<ScheduleStatus>;
  };
  /** DELETE /api/v1/flows/{project}/{flow}/schedules/{id} */
  removeSchedule: {
    request: Record<string, never>;
    reply: Schedule;
  };
  /** POST /api/v1/flows/{project}/{flow}/schedules/{id}/pause */
  pauseSchedule: {
    request: {
      reason?: string;
    };
    reply: Schedule;
  };
  /** POST /api/v1/flows/{project}/{flow}/schedules/{id}/resume */
  resumeSchedule: {
    request: Record<string, never>;
    reply: Schedule;
  };
  /** GET /api/v1/schedules */
  listAllSchedules: {
    request: {
      flow?: string;
      failing?: boolean;
      limit?: number;
      after?: string;
    };
    reply: Page<ScheduleStatus>;
  };
  /** GET /api/v1/openapi.json */
  getOpenApi: {
    request: Record<string, never>;
    reply: Record<string, unknown>;
  };
}
