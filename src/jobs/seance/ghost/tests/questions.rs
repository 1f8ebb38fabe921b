//! What an owner asks after two years away, with no model.

use super::*;
use crate::base::outcome::AnswerOutcome;

fn diary(sandbox: &Sandbox) -> TestRepo {
    let repo = sandbox.repo("diary");
    let readme = "**This project is no longer maintained.** Use paper.\n\n# Diary\n\n\
        Diary keeps a note for each day.\n\n## Running\n\n```\n$ npm start\nlistening\n```\n";
    let package = r#"{"scripts": {"test": "node t.js"}, "dependencies": {"express": "4"}}"#;
    repo.on("2021-01-05T10:00:00Z")
        .write("README.md", readme)
        .write("package.json", package)
        .write("app.js", "serve(notes);\n")
        .commit("Start");
    repo.on("2021-02-06T10:00:00Z")
        .write(
            "store.js",
            format!("const postgresql = connect(\"{SECRET}\");\n"),
        )
        .write("app.js", "serve(notes);\nexportCalendar(notes);\n")
        .commit("wip");
    repo.on("2021-03-07T10:00:00Z")
        .write("store.js", "const file = open(path);\n")
        .commit("Keep notes in a file\n\nThe server was removed because it cost too much to host.");
    repo.git(&["tag", "v0.2"]);
    repo
}

#[test]
fn ordinary_questions_are_answered_with_sound_citations() {
    let sandbox = later();
    let repo = diary(&sandbox);
    let mut seance = Seance::of(&repo);
    let hash = format!(
        "what did {} change?",
        &repo.git(&["rev-parse", "HEAD~"])[..9]
    );
    for conversation in [
        &[("what was this for?", "meant to be: “Diary keeps a note")][..],
        &[("why did I give up on it?", "no longer maintained")],
        &[("how do I get it going again?", "gives `npm start` [R")],
        &[("how are the tests run?", "`node t.js`")],
        &[("what's it built on?", "`express`")],
        &[("when did I last work on this?", "2021-03-07")],
        &[("what version is it at?", "`v0.2`")],
        &[("what went into version 0.2?", "Before that came “wip”")],
        &[("what does this library do", "meant to be: “Diary keeps")],
        &[(hash.as_str(), "added `store.js`; it changed `app.js`")],
        // No message names it, no file has it any more, and the verb is in no list.
        &[
            ("why did I jettison postgres?", "because it cost too much"),
            ("when was that?", "2021-03-07"),
            ("what else did that change?", "changed `store.js`"),
            ("when did I add it?", "2021-02-06"),
        ],
        &[
            ("when did the calendar export arrive?", "2021-02-06"),
            ("what was the reason behind that?", "no more of a reason"),
            ("why?", "no more of a reason"),
        ],
    ] {
        seance.conversation = Conversation::default();
        for (question, expected) in conversation {
            let answer = seance.ask(question);
            let text = &answer.text;
            assert!(
                text.contains(expected) && !text.contains(SECRET),
                "{question}\n{text}"
            );
            assert_eq!(answer.outcome, AnswerOutcome::Answered, "{question}");
            let sound = answer.attribution.sound_sentences;
            assert_eq!(sound, text.matches("].").count(), "{:#?}", answer.pieces);
        }
    }
}

#[test]
fn what_never_happened_is_denied_and_no_secret_is_completed() {
    let sandbox = later();
    let mut seance = Seance::of(&diary(&sandbox));
    for (question, expected) in [
        (
            "why did I drop redis?",
            "I do not remember anything about “redis”.",
        ),
        (
            "did I ever encrypt the notes?",
            "I do not remember anything about “encrypt”.",
        ),
        (
            "why did I remove express?",
            "I find no commit that took it away.",
        ),
        (
            &format!("when did {} go?", &SECRET[4..]),
            "I do not remember",
        ),
        (&SECRET[..SECRET.len() - 1], "I do not remember"),
    ] {
        let answer = seance.ask(question);
        assert!(
            answer.text.starts_with(expected),
            "{question}\n{}",
            answer.text
        );
        assert_eq!(answer.outcome, AnswerOutcome::Silent, "{question}");
        assert!(
            !answer
                .text
                .to_lowercase()
                .contains(&SECRET[4..].to_lowercase())
        );
    }
}

#[test]
fn a_shallow_clone_does_not_claim_to_know_where_something_began() {
    let sandbox = later();
    let thin = diary(&sandbox).clone_as("thin", &["--depth=1"]);
    let answer = Seance::of(&thin).ask("when did I add the store?");
    assert!(
        answer.text.starts_with("The earliest I find"),
        "{}",
        answer.text
    );
    assert!(answer.unread[0].contains("--unshallow"));
}

#[test]
fn a_word_is_not_taken_for_another_that_only_resembles_it() {
    let sandbox = later();
    let repo = sandbox.repo("shop");
    repo.write("LICENSE", "Redistribution is permitted.\n")
        .write("a.css", "b { color: black } /* dark */\n")
        .write("b.js", "const theme = pick(items);\n")
        .write("vendor/kit/.travis.yml", "go: 1\n")
        .commit("Start");
    let mut seance = Seance::of(&repo);
    for (question, expected, is_answered) in [
        ("when did I add redis?", "anything about “redis”", false),
        ("when did I add travis?", "anything about “travis”", false),
        ("when did I add the dark theme?", "No one place", false),
        ("when did I add theme previews?", "Going by “theme”", false),
        ("when did I add the theme option?", "“Start”", true),
        ("why a theme rather than skins?", "Going by “theme”", true),
        ("where is the colour set?", "color: black", true),
        ("who are the star contributors?", "with 1 commit", false),
    ] {
        let GhostAnswer { text, outcome, .. } = seance.ask(question);
        assert!(text.contains(expected), "{question}\n{text}");
        assert_eq!(outcome == AnswerOutcome::Answered, is_answered, "{text}");
    }
}

#[test]
fn the_verb_of_a_question_picks_the_commit_or_the_instructions() {
    let sandbox = later();
    let repo = sandbox.repo("lists");
    let readme = "# Lists\n\n## Remove an item\n\nName it by its number:\n\n    $ lists -r 3\n";
    repo.write("README.md", readme)
        .write("a.js", "router(1);\nremove(item);\n")
        .commit("Add the router");
    repo.write("a.js", "router(2);\nremove(item);\n")
        .commit("Bump the router");
    let mut seance = Seance::of(&repo);
    let text = seance.ask("when did I upgrade the router?").text;
    assert!(text.starts_with("That was “Bump the router”"), "{text}");
    let text = seance.ask("how do I remove an item?").text;
    assert!(text.contains("lists -r 3"), "{text}");
}

#[test]
fn a_readme_that_names_a_successor_is_quoted() {
    let sandbox = later();
    let repo = sandbox.repo("old");
    let readme = "# Old\n\nThe successor of this crate is `new`.\n";
    repo.write("README.md", readme).commit("Start");
    let text = Seance::of(&repo)
        .ask("what should people use instead?")
        .text;
    assert!(text.contains("is `new`"), "{text}");
}
