/** Each line with how it ran, why, its types and its time. */

import { howItRuns, SourceListing, TIERS, useNotes } from "../code";
import { Button, classes, count, duration, Sentence } from "../controls";
import type { LineNote, Tier, Time } from "../data";
import { linePlace, mentions, onSameLine, useSession } from "../session";

const [LEAST_SECONDS, LEAST_SHARE] = [1e-4, 0.005];

/** The types of what a line assigns, as in `x, y: float`. */
function assigned(note?: LineNote): string {
  const own = note?.types.filter(([, , isAssigned]) => isAssigned) ?? [];
  const part = ([name, type]: (typeof own)[0], k: number) =>
    own[k + 1]?.[1] === type ? name : `${name}: ${type}`;
  return own.map(part).join(", ");
}

export function SourceView() {
  const { overview } = useSession();
  const noteAt = useNotes(overview);
  const total = overview.times.reduce((sum, time) => sum + time.seconds, 0);
  const least = Math.max(LEAST_SECONDS, LEAST_SHARE * total);
  const timed = overview.times
    .filter((time) => time.seconds >= least)
    .sort((a, b) => a.source - b.source || a.line - b.line);
  const label = ({ source, line, tier, isSure, reasons }: LineNote) => {
    const above = noteAt(source, line - 1);
    const goesOn = !reasons.length && above?.tier === tier && above.isSure === isSure;
    return (
      <span class={classes("gm-tier", goesOn && "gm-ditto")}>
        <span>{`${tier && TIERS[tier][0]}${isSure ? "" : "?"}`}</span>
      </span>
    );
  };
  const annotate = (note?: LineNote) => (
    <>
      <span class="gm-types">{assigned(note)}</span>
      <span class="gm-time">{note && note.seconds >= least && duration(note.seconds)}</span>
      {note?.tier ? label(note) : <span class="gm-tier" />}
      {note?.reasons.map((reason) => (
        <span key={reason} class="gm-reason">
          <Sentence text={reason} />
        </span>
      ))}
    </>
  );
  return (
    <>
      {timed.length > 0 && <Timeline timed={timed} total={total} />}
      <SourceListing annotate={annotate} />
      <Footer />
    </>
  );
}

/** Where the time went: a piece for each timed line, as long as its share. */
function Timeline({ timed, total }: { timed: Time[]; total: number }) {
  const { overview, selection, select } = useSession();
  const { compileSeconds } = overview;
  return (
    <div class="gm-timeline">
      <span>
        <b>{duration(total)}</b>
        {compileSeconds >= 1e-3 && (
          <span class="gm-hint">+ {duration(compileSeconds)} to compile</span>
        )}
      </span>
      <div>
        {timed.map(({ source, line, last, tier, seconds }) => {
          const lines = last > line ? `s ${line}–${last}` : ` ${line}`;
          const how = `${Math.round((100 * seconds) / total)}% · ${TIERS[tier][0]}`;
          return (
            <button
              key={`${source}:${lines}`}
              type="button"
              data-tier={tier}
              title={`Line${lines}: ${duration(seconds)}, ${how}`}
              aria-pressed={onSameLine(linePlace(source, line), selection.place)}
              style={{ flexGrow: (100 * seconds) / total }}
              onClick={() => select({ place: linePlace(source, line) })}
            >
              <span>
                <b>line{lines}</b>
                {how}
              </span>
            </button>
          );
        })}
      </div>
    </div>
  );
}

function Footer() {
  const { overview, selection, show } = useSession();
  const { place } = selection;
  const noteAt = useNotes(overview);
  const note = place && noteAt(place[0], place[1]);
  // The listing already has the other lines of the summary, each at its place.
  const remarks = [
    ...overview.summary.filter((line) => !/^ *(native|Python|exit|and) /.test(line)),
    ...overview.remarks,
  ];
  const tally = (Object.keys(TIERS) as Tier[])
    .map((tier) => [tier, overview.lines.filter((one) => one.tier === tier).length] as const)
    .filter(([, lines]) => lines);
  const isCompiled = overview.compiled.some(
    (one) => mentions(one, place) || onSameLine(one.place, place),
  );
  return (
    <div class="gm-footer">
      <div class="gm-bar">
        {place ? (
          <>
            <span>
              <b>Line {place[1]}</b> {howItRuns(note || undefined)}
            </span>
            {note?.types.map(([name, type]) => (
              <code key={name} class="gm-chip">
                {name}: {type}
              </code>
            ))}
            <span class="gm-spacer" />
            <Button onClick={() => show("graph")}>Its graph</Button>
            {isCompiled && <Button onClick={() => show("kernels")}>Its generated code</Button>}
          </>
        ) : (
          <>
            {tally.map(([tier, lines]) => (
              <span key={tier} class="gm-key" data-tier={tier} title={TIERS[tier][1]}>
                {count(lines, "line")} {tier === "slow" ? "slow in Python" : TIERS[tier][0]}
              </span>
            ))}
            {overview.lines.some((one) => one.tier && !one.isSure) && (
              <span class="gm-hint">? if it is reached</span>
            )}
            <span class="gm-spacer" />
            <span class="gm-hint">Select a line to follow it through the views.</span>
          </>
        )}
      </div>
      {remarks.map((remark) => (
        <p key={remark} class="gm-remark">
          <Sentence text={remark} />
        </p>
      ))}
    </div>
  );
}
