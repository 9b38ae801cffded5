//! What the page shows of an election.

use serde_json::{Value, json};
use tripwire_mixnet::audit::ElectionStatus;
use tripwire_mixnet::{RecordType, Revoting, sizing};

/// `Overview` in `page/types.d.ts`.
pub(crate) fn overview(status: &ElectionStatus) -> Value {
    let terms = status.manifest.terms();
    let due = status.waiting.awaited.iter().find(|it| !it.cosignature).map(|it| it.record);
    let phase = match due {
        _ if !status.waiting.aborted.is_empty() => "stopped",
        Some(RecordType::Wires | RecordType::Deal) => "preparing",
        Some(RecordType::Close) => "voting",
        _ => "closed",
    };
    let result = status.result.as_ref().map(|result| {
        json!({
            "contests": result.contests,
            "cosigners": result.cosigners,
            "covered": sizing::changes(result.mixed, terms.tripwires.into(), terms.risk()),
            "risk": terms.risk(),
        })
    });
    json!({
        "style": terms.style,
        "phase": phase,
        "opens": terms.opens_at,
        "closes": terms.closes_at,
        "rehearsal": terms.rehearsal,
        "revoting": terms.revoting != Revoting::None,
        "auditors": status.manifest.officials().auditors.len(),
        "roll": status.roll,
        "turnout": status.turnout,
        "leastTurnout": terms.min_ballots,
        "aborted": status.waiting.aborted,
        "recovered": !status.shared.is_empty(),
        "result": result,
    })
}
