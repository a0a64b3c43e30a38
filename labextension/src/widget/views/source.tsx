/** Each line with how it ran, why, its types and its time. */

import { SourceListing, TIERS, useNotes } from "../code";
import { Button, classes, count, duration, Sentence } from "../controls";
import type { LineNote, Tier } from "../data";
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
  const total = overview.lines.reduce((sum, note) => sum + note.seconds, 0);
  const timed = overview.lines
    .filter((note) => note.seconds >= Math.max(LEAST_SECONDS, LEAST_SHARE * total))
    .sort((a, b) => a.source - b.source || a.line - b.line);
  const label = ({ source, line, tier, reasons }: LineNote) => {
    const goesOn = !reasons.length && noteAt(source, line - 1)?.tier === tier;
    return (
      <span class={classes("gm-tier", goesOn && "gm-ditto")}>
        <span>{tier && TIERS[tier][0]}</span>
      </span>
    );
  };
  const annotate = (note?: LineNote) => (
    <>
      <span class="gm-types">{assigned(note)}</span>
      <span class="gm-time">{note && timed.includes(note) && duration(note.seconds)}</span>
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
function Timeline({ timed, total }: { timed: LineNote[]; total: number }) {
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
        {timed.map(({ source, line, tier, seconds }) => {
          const how = `${Math.round((100 * seconds) / total)}% · ${TIERS[tier ?? "python"][0]}`;
          return (
            <button
              key={`${source}:${line}`}
              type="button"
              data-tier={tier ?? "python"}
              title={`Line ${line}: ${duration(seconds)}, ${how}`}
              aria-pressed={onSameLine(linePlace(source, line), selection.place)}
              style={{ flexGrow: (100 * seconds) / total }}
              onClick={() => select({ place: linePlace(source, line) })}
            >
              <span>
                <b>line {line}</b>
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
              <b>Line {place[1]}</b> {note?.tier ? TIERS[note.tier][1] : ""}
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
