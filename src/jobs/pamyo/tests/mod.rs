//! Whole answers, on real repositories.

mod misses;
mod picking;
mod places;
mod sources;

use super::report::{Answer, Lead, Quote};
use super::{Inquiry, Location, Request};
use crate::base::error::Result;
use crate::evidence::reasons::Credit;
use crate::testing::TestRepo;

const REASON: &str =
    "Under load the gateway drops up to six calls in a row, so three retries lost orders.";

fn inquire(
    repo: &TestRepo,
    place: &str,
    question: &str,
    reply: impl FnOnce(&mut Inquiry) -> Result<Answer>,
) -> Result<Answer> {
    let context = repo.context();
    let request = Request {
        repository: Some(repo.path.clone()),
        question: question.to_owned(),
        ..Request::new(Location::typed(place.as_ref(), &context.env)?)
    };
    super::inquire(&context, &request, reply)
}

fn ask(repo: &TestRepo, place: &str, question: &str) -> Answer {
    inquire(repo, place, question, |inquiry| inquiry.answer()).unwrap()
}

fn kept(answer: &Answer) -> Vec<&str> {
    let kept = answer.quotes.iter().filter(|quote| quote.is_kept());
    kept.map(|quote| quote.text.as_str()).collect()
}

fn lead<'a>(answer: &'a Answer, words: &str) -> &'a Lead {
    let found = answer.leads.iter().find(|lead| lead.text.contains(words));
    found.unwrap_or_else(|| panic!("no lead has '{words}': {answer:#?}"))
}

/// Who is credited with some words on the screen, ticked or not.
fn shown<'a>(answer: &'a Answer, words: &str) -> &'a Credit {
    let quote = answer
        .quotes
        .iter()
        .find(|quote| quote.is_kept() && quote.text.contains(words));
    quote
        .and_then(|quote| quote.credit.as_ref())
        .unwrap_or_else(|| &lead(answer, words).credit)
}

fn best(answer: &Answer) -> &Quote {
    answer
        .quotes
        .first()
        .filter(|quote| quote.is_kept())
        .unwrap_or_else(|| panic!("{answer:#?}"))
}

/// `pay.py:1` is raised from 3 to 7 by a commit with this message, whose id is returned.
fn raise(repo: &TestRepo, message: &str) -> String {
    repo.write("pay.py", "MAX_RETRIES = 3\n")
        .commit("Take payments");
    repo.write("pay.py", "MAX_RETRIES = 7\n").commit(message)
}
