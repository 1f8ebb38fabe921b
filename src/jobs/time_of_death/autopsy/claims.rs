//! What a model offers, and what is left of it after the verifier and the receipts have spoken.

use serde::{Deserialize, Serialize};

use super::chronology;
use super::exhibits::Exhibit;
use crate::base::redact::redact;
use crate::evidence::verify::citations::{self, Checked};
use crate::evidence::verify::quotes::{Document, Ruling, Verifier};
use crate::evidence::words::one_line;
use crate::jobs::time_of_death::trial::Boundary;
use crate::outside::model::Schema;

const MOST_ITEMS: usize = 3;

#[derive(Debug, Deserialize)]
pub struct Offered {
    summary: String,
    hypotheses: Vec<OfferedClaim>,
    next_checks: Vec<String>,
}

#[derive(Debug, Deserialize)]
struct OfferedClaim {
    claim: String,
    evidence: String,
    quote: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Hypothesis {
    pub summary: Claim,
    pub hypotheses: Vec<Claim>,
    /// Only ever shown.
    pub next_checks: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Claim {
    #[serde(flatten)]
    pub checked: Checked,
    pub quote: Option<ClaimQuote>,
    /// What the receipts say, if they say otherwise.
    pub contradiction: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct ClaimQuote {
    /// The evidence's own words if it is kept, else the model's.
    pub text: String,
    pub verdict: QuoteVerdict,
    /// Why it was struck.
    pub reason: Option<String>,
    /// The id of the evidence that really holds it.
    pub evidence: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum QuoteVerdict {
    Kept,
    Struck,
}

impl Hypothesis {
    pub(crate) fn claims(&self) -> impl Iterator<Item = &Claim> {
        [&self.summary].into_iter().chain(&self.hypotheses)
    }
}

pub fn schema(evidence: &[Exhibit]) -> Schema {
    let claim = Schema::object([
        ("claim", Schema::text()),
        (
            "evidence",
            Schema::one_of(evidence.iter().map(|exhibit| &exhibit.id)),
        ),
        ("quote", Schema::text()),
    ]);
    Schema::object([
        ("summary", Schema::text()),
        ("hypotheses", Schema::list(claim, MOST_ITEMS)),
        ("next_checks", Schema::list(Schema::text(), MOST_ITEMS)),
    ])
}

pub fn verify(offered: Offered, evidence: &[Exhibit], boundary: Boundary) -> Hypothesis {
    let labelled = Vec::from_iter(
        evidence
            .iter()
            .map(|exhibit| (&exhibit.id, exhibit.labelled())),
    );
    let shown = |id: &str| {
        labelled
            .iter()
            .find(|(known, text)| *known == id || citations::mentions_hash(text, id))
            .map(|(_, text)| text.as_str())
    };
    let claim = |text: &str, quote| Claim {
        checked: citations::check(text, shown),
        contradiction: chronology::contradiction(text, boundary),
        quote,
    };
    let hypotheses = offered
        .hypotheses
        .iter()
        .filter(|one| !one.claim.trim().is_empty())
        .map(|one| {
            let (text, mark) = (tidy(&one.claim), format!("[{}]", one.evidence));
            let cited = if text.contains(&mark) {
                text
            } else {
                format!("{} {mark}.", text.trim_end_matches('.'))
            };
            claim(&cited, judge_quote(&one.quote, &one.evidence, evidence))
        });
    let next_checks = offered.next_checks.iter().map(|check| tidy(check));
    Hypothesis {
        summary: claim(&tidy(&offered.summary), None),
        hypotheses: hypotheses.collect(),
        next_checks: next_checks.filter(|check| !check.is_empty()).collect(),
    }
}

fn tidy(text: &str) -> String {
    one_line(&redact(text))
}

fn judge_quote(quote: &str, claimed: &str, evidence: &[Exhibit]) -> Option<ClaimQuote> {
    let text = Some(tidy(quote)).filter(|text| !text.is_empty())?;
    let source = |exhibit| {
        let exhibit: &Exhibit = exhibit;
        Document {
            id: &exhibit.id,
            text: &exhibit.text,
            form: exhibit.form(),
        }
    };
    let sources = Vec::from_iter(evidence.iter().map(source));
    let verdict = Verifier::new(&sources).check(&text, Some(claimed));
    Some(match &verdict {
        // Code and output are no reason for a change, but they are evidence of what it does.
        Ruling::Kept(found) | Ruling::SetAside(found, _) => ClaimQuote {
            text: found.text.clone(),
            verdict: QuoteVerdict::Kept,
            reason: None,
            evidence: evidence.get(found.source).map(|exhibit| exhibit.id.clone()),
        },
        Ruling::Struck { .. } => ClaimQuote {
            text,
            verdict: QuoteVerdict::Struck,
            reason: verdict.reason().map(str::to_owned),
            evidence: None,
        },
    })
}
