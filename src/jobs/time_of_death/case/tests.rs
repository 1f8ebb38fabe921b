use std::fs;

use proptest::prelude::*;

use super::*;
use crate::jobs::time_of_death::Report;
use crate::jobs::time_of_death::finding::SearchVerdict;
use crate::jobs::time_of_death::report::State;
use crate::testing::{Sandbox, seeded};

/// A case as version 1 saved it. It must stay readable.
const SAMPLE_LOG: &str = include_str!("../../../../tests/samples/case-1/case.jsonl");
const SAMPLE_HISTORY: &str = include_str!("../../../../tests/samples/case-1/history.txt");
const ID: &str = "0000cafe";

fn store_with(log: impl AsRef<[u8]>) -> (Sandbox, Store) {
    let sandbox = Sandbox::new();
    let env = sandbox.env(sandbox.root());
    let folder = env.state_dir().unwrap().join("cases").join(ID);
    sandbox.write(folder.join(LOG), log);
    sandbox.write(folder.join(HISTORY), SAMPLE_HISTORY);
    let store = Store::new(&env).unwrap();
    (sandbox, store)
}

#[test]
fn a_case_of_version_1_is_read_without_its_repository() {
    let (_sandbox, store) = store_with(SAMPLE_LOG);
    let case = store.load(ID).unwrap();
    let report = Report::of(&case).unwrap();
    assert_eq!(
        (report.finding.verdict, case.damaged_lines),
        (SearchVerdict::Confirmed, 0)
    );
    assert!(
        report.summary.ends_with("Round the total down"),
        "{}",
        report.summary
    );
    assert_eq!(
        report.receipts.len(),
        SAMPLE_LOG.matches(r#""kind":"receipt""#).count()
    );
    assert_eq!(case.history().unwrap().to_text(), SAMPLE_HISTORY);
}

#[test]
fn a_log_torn_anywhere_keeps_its_whole_lines_and_can_be_added_to() {
    let header = SAMPLE_LOG.find('\n').unwrap() + 1;
    for length in (header..SAMPLE_LOG.len()).step_by(97) {
        let torn = &SAMPLE_LOG[..length];
        let whole = &torn[..=torn.rfind('\n').unwrap()];
        let (_sandbox, store) = store_with(torn);
        let mut case = store.open(ID).unwrap();
        case.attach("later", &length).unwrap();
        drop(case);

        let case = store.load(ID).unwrap();
        assert_eq!(
            case.receipts.len(),
            whole.matches(r#""kind":"receipt""#).count()
        );
        assert_eq!(case.attachments::<usize>("later").unwrap(), [length]);
        assert_eq!(case.damaged_lines, 0);
        assert!(Report::of(&case).unwrap().resumable);
    }
}

#[test]
fn records_of_a_later_version_are_skipped_and_damaged_ones_are_counted() {
    let log = format!("{SAMPLE_LOG}{{\"kind\":\"seance\",\"x\":1}}\n\0\0garbage\n");
    let (_sandbox, store) = store_with(log);
    let report = Report::of(&store.load(ID).unwrap()).unwrap();
    assert_eq!(
        report.notices.last().unwrap().text,
        "skipped 1 damaged line of the saved case"
    );
}

#[test]
fn a_newer_format_is_refused_and_can_still_be_forgotten() {
    let (_sandbox, store) = store_with(SAMPLE_LOG.replacen("\"version\":1", "\"version\":3", 1));
    assert!(store.load(ID).unwrap_err().message.contains("newer"));
    store.forget(ID).unwrap();
    assert!(store.ids(None).unwrap().is_empty());
}

#[test]
fn an_open_case_can_be_read_but_not_opened_or_forgotten() {
    let (_sandbox, store) = store_with(SAMPLE_LOG);
    let mut case = store.open(ID).unwrap();
    case.append(LogEntry::Resumed).unwrap();
    assert_eq!(
        Report::of(&store.load(ID).unwrap()).unwrap().state,
        State::Running
    );
    assert!(store.open(ID).unwrap_err().message.contains("in use"));
    assert!(store.forget(ID).is_err());
    assert!(fs::exists(case.folder().join(LOG)).unwrap());
}

#[test]
fn a_name_cannot_lead_out_of_the_store() {
    let (_sandbox, store) = store_with(SAMPLE_LOG);
    assert_eq!(store.find(Some("0000"), || unreachable!()).unwrap(), ID);
    for name in ["", "..", "../cases/0000cafe", "f"] {
        assert_eq!(store.load(name).unwrap_err().kind, ErrorKind::NotFound);
        assert!(store.find(Some(name), || unreachable!()).is_err());
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn damage_to_a_case_never_panics(
        edits in prop::collection::vec((any::<prop::sample::Index>(), b'\n'..b'z'), 1..6),
        kept in 0..SAMPLE_LOG.len() * 2,
    ) {
        let (mut log, mut history) = (SAMPLE_LOG.as_bytes().to_vec(), SAMPLE_HISTORY.as_bytes().to_vec());
        for (at, byte) in &edits {
            *at.get_mut(&mut log) = *byte;
        }
        log.truncate(kept);
        let (_sandbox, store) = store_with(log);
        if let Ok(case) = store.load(ID) {
            prop_assert_eq!(Report::of(&case).unwrap().receipts.len(), case.receipts.len());
        }
        *edits[0].0.get_mut(&mut history) = edits[0].1;
        if let Some(history) = History::from_text(str::from_utf8(&history).unwrap()) {
            prop_assert_eq!(History::from_text(&history.to_text()), Some(history));
        }
    }
}
