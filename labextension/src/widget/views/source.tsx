/** Each line with how it ran, why, its types and its time. */

import { SourceListing, TIERS, useNotes } from "../code";
import { Button, count, duration, Sentence } from "../controls";
import type { LineNote, Tier } from "../data";
import { mentions, onSameLine, useSession } from "../session";

const LEAST_SECONDS = 1e-4;

/** The types of what a line assigns, as in `x, y: float`. */
function assigned(note?: LineNote): string {
  const own = note?.types.filter(([, , isAssigned]) => isAssigned) ?? [];
  const part = ([name, type]: (typeof own)[0], k: number) =>
    own[k + 1]?.[1] === type ? name : `${name}: ${type}`;
  return own.map(part).join(", ");
}

export function SourceView() {
  const { overview } = useSession();
  const longest = Math.max(...overview.lines.map((note) => note.seconds));
  const annotate = (note?: LineNote) => (
    <>
      <span class="gm-types">{assigned(note)}</span>
      <span class="gm-time">
        {note && note.seconds >= LEAST_SECONDS && (
          <span style={{ "--share": `${(100 * note.seconds) / longest}%` }}>
            {duration(note.seconds)}
          </span>
        )}
      </span>
      <span class="gm-tier">{note?.tier && TIERS[note.tier][0]}</span>
      {note?.reasons.map((reason) => (
        <span key={reason} class="gm-reason">
          <Sentence text={reason} />
        </span>
      ))}
    </>
  );
  return (
    <>
      <SourceListing annotate={annotate} />
      <Footer />
    </>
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
