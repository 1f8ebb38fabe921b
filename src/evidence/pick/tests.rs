use proptest::prelude::*;

use super::*;
use crate::evidence::record::Words;
use crate::outside::git::Oid;

/// The excerpts of some messages, with these chances in the same order.
fn ranked(messages: &[&str], chances: &[f64]) -> Vec<Candidate> {
    let commit: Oid = "1".repeat(40).parse().unwrap();
    let places = messages.iter().flat_map(|message| {
        let passage = Passage {
            words: Words::new(Source::Message, commit, message, None),
            route: Route::Own,
            authorship: None,
            placing: None,
            is_outdated: false,
        };
        (0..passage.words.excerpts().len()).map(move |at| (passage.clone(), at))
    });
    let mut ranked: Vec<Candidate> = places
        .zip(chances)
        .map(|((passage, at), &chance)| Candidate {
            passage,
            at,
            chance,
        })
        .collect();
    ranked.sort_by(|a, b| b.chance.total_cmp(&a.chance));
    ranked
}

fn texts(chosen: &[Candidate]) -> Vec<String> {
    chosen.iter().map(Candidate::text).collect()
}

const PING: &str = "Ping sooner\n\nThe relay drops idle sockets.\n\nMail was lost overnight.";
const POOL: &str = "Grow the pool\n\nWorkers starved under load.";

#[test]
fn a_tick_takes_along_more_of_its_own_message_and_not_of_another() {
    let sure = ranked(&[PING, POOL], &[0.1, 0.9, 0.4, 0.1, 0.45]);
    assert_eq!(
        texts(&ticks(&sure)),
        ["The relay drops idle sockets.", "Mail was lost overnight."]
    );
    assert!(ticks(&ranked(&[PING], &[0.1, 0.45, 0.4])).is_empty());
}

#[test]
fn the_same_words_from_two_places_are_ticked_once() {
    let twice = ranked(&["Workers starved under load", POOL], &[0.9, 0.0, 0.8]);
    assert_eq!(ticks(&twice).len(), 1);
}

#[test]
fn words_that_say_nothing_are_never_ticked() {
    assert!(ticks(&ranked(&["fix typo"], &[0.99])).is_empty());
}

#[test]
fn leads_come_by_place_with_their_subject_and_in_their_own_order() {
    let ranked = ranked(&[POOL, PING], &[0.0, 0.1, 0.0, 0.2, 0.3]);
    assert_eq!(
        texts(&leads(&ranked, &[])),
        [
            "Ping sooner",
            "The relay drops idle sockets.",
            "Mail was lost overnight.",
            "Grow the pool",
            "Workers starved under load."
        ]
    );
}

proptest! {
    #![proptest_config(crate::testing::seeded(64))]
    #[test]
    fn ticks_and_leads_fit_one_screen_and_repeat_nothing(
        messages in prop::collection::vec("[a-z]{4} [a-z]{5}(\n\n([a-z]{3,9} ){3,90}end\\.){0,3}", 1..12),
        chances in prop::collection::vec(0.0..1.0, 48),
    ) {
        let ranked = ranked(&Vec::from_iter(messages.iter().map(String::as_str)), &chances);
        let ticks = ticks(&ranked);
        let shown = texts(&[ticks.clone(), leads(&ranked, &ticks)].concat());
        prop_assert!(!shown.is_empty() && shown.join(" ").chars().count() <= SCREEN);
        prop_assert_eq!(std::collections::HashSet::<&String>::from_iter(&shown).len(), shown.len());
    }
}
