import { useState } from "preact/hooks";
import { call, messageOf, post } from "../lib/api";
import { count, formatNumber } from "../lib/format";
import { now, usePreview } from "../lib/live";
import { flowPath, navigate, runPath } from "../lib/router";
import type { Backfill, Flow, Run } from "../lib/types";
import { Badge, Failure, Time } from "../parts/basics";
import { Check, Dialog, Field, Input } from "../parts/forms";

interface Props {
  flow: Flow;
  onClose: () => void;
}

const zoneOf = (flow: Flow) => flow.timezone ?? "UTC";

/** A member of the request, with the JSON as it was typed: JavaScript would round large ids. */
function member(name: string, label: string, json: string): string[] {
  if (!json.trim()) return [];
  try {
    JSON.parse(json);
  } catch (error) {
    throw new Error(`${label} is not JSON: ${messageOf(error)}`);
  }
  return [`"${name}": ${json}`];
}

export function TriggerDialog({ flow, onClose }: Props) {
  const [data, setData] = useState("");
  const [vars, setVars] = useState("");
  const trigger = async () => {
    const members = [...member("body", "Test data", data), ...member("vars", "Variables", vars)];
    const run = await call<Run>("POST", `${flowPath(flow)}/trigger`, {
      body: `{${members.join()}}`,
    });
    navigate(runPath(run.id));
  };
  return (
    <Dialog title={`Run ${flow.flow} now`} verb="Run" onSubmit={trigger} onClose={onClose}>
      <p class="soft">This is a real run, with all its effects, and it goes on record.</p>
      <Field
        label="Test data"
        hint="JSON, in place of the flow’s payload. Leave it empty to run as a tick would."
      >
        <textarea
          class="mono"
          rows={5}
          spellcheck={false}
          value={data}
          onInput={(event) => setData(event.currentTarget.value)}
        />
      </Field>
      <Field label="Variables" hint="A JSON object, over the flow’s arguments.">
        <Input class="mono" value={vars} onChange={setVars} />
      </Field>
    </Dialog>
  );
}

export function PauseDialog({ flow, onClose }: Props) {
  const [reason, setReason] = useState("");
  const [until, setUntil] = useState("");
  return (
    <Dialog
      title={`Pause ${flow.flow}`}
      verb="Pause"
      onSubmit={() => post(`${flowPath(flow)}/pause`, { reason, until })}
      onClose={onClose}
    >
      <p class="soft">Its ticks are recorded as skipped. Runs under way go on.</p>
      <Field label="Reason" hint="Whoever looks next will see it.">
        <Input value={reason} onChange={setReason} />
      </Field>
      <Field
        label="Until"
        hint={`A length such as 2h, or a time such as 08:00 in ${zoneOf(flow)}.`}
      >
        <Input placeholder="It is resumed" value={until} onChange={setUntil} />
      </Field>
    </Dialog>
  );
}

const TICKS_SHOWN = 100;

function Plan({ plan }: { plan: Backfill }) {
  return (
    <div class="plan">
      <p role="status">
        <strong>{plan.count ? `${count(plan.count, "tick")} will run` : "Nothing to run"}</strong>
        {plan.count > 1 && ", oldest first, one at a time"}.
        {plan.passedOver > 0 &&
          ` Passed over as done or under way: ${formatNumber(plan.passedOver)}.`}
        {plan.notOnRecord > 0 &&
          ` Left out until a server has accounted for them: ${formatNumber(plan.notOnRecord)}.`}
      </p>
      {plan.count > 0 && (
        <ul tabIndex={0} aria-label="Ticks to run">
          {plan.ticks.slice(0, TICKS_SHOWN).map((tick, i) => (
            <li key={i}>
              <Time at={tick.scheduledAt} style="dayAndSecond" />
              {tick.was ? <Badge status={tick.was} /> : <span class="faint">No record</span>}
            </li>
          ))}
          {plan.count > TICKS_SHOWN && (
            <li class="faint">and {formatNumber(plan.count - TICKS_SHOWN)} more</li>
          )}
        </ul>
      )}
    </div>
  );
}

/** That many days ago, but not among the ticks whose records are gone. */
function startOf({ prunedThrough }: Flow, days: number): string {
  // Pruning may go on while the dialog is open.
  const kept = Date.parse(prunedThrough ?? "") + 60_000;
  return kept > now.value - days * 86_400_000 ? new Date(kept).toISOString() : `${days}d`;
}

export function BackfillDialog({ flow, onClose, onlyMissed }: Props & { onlyMissed: boolean }) {
  const [request, setRequest] = useState({
    from: startOf(flow, onlyMissed ? 7 : 1),
    to: "now",
    missed: onlyMissed,
    force: false,
  });
  const bind = <Key extends keyof typeof request>(key: Key) => ({
    value: request[key],
    onChange: (value: (typeof request)[Key]) => setRequest({ ...request, [key]: value }),
  });
  const path = `${flowPath(flow)}/backfill`;
  const plan = usePreview<Backfill>(path, { ...request, dryRun: true });
  const ticks = plan.data?.count ?? 0;
  return (
    <Dialog
      title={`Backfill ${flow.flow}`}
      verb={`Run ${count(ticks, "tick")}`}
      disabled={!ticks || !plan.fresh}
      onSubmit={() => post(path, request)}
      onClose={onClose}
    >
      <p class="soft">
        Give how long ago, such as 6h, or a date and time as YYYY-MM-DD HH:MM in {zoneOf(flow)}.
      </p>
      <div class="row">
        <Field label="From">
          <Input {...bind("from")} />
        </Field>
        <Field label="To">
          <Input {...bind("to")} />
        </Field>
      </div>
      <div>
        <Check {...bind("missed")}>Only ticks that were missed</Check>
        <Check {...bind("force")}>Force: also those that succeeded or were pruned</Check>
      </div>
      <Failure error={plan.error} />
      {plan.data && <Plan plan={plan.data} />}
    </Dialog>
  );
}
