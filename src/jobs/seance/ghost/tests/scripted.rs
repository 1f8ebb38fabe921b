use serde_json::json;

use super::*;
use crate::evidence::verify::citations::{Checked, Piece, Standing};
use crate::jobs::seance::report::WhyAbandoned;
use crate::outside::model::{Speaker, estimate_tokens};
use crate::testing::{Script, ScriptedServer};

fn verdicts(pieces: &[Piece]) -> Vec<Standing> {
    let checked = Checked {
        pieces: pieces.to_vec(),
        ..Checked::default()
    };
    checked
        .citations()
        .map(|citation| citation.verdict)
        .collect()
}

#[test]
fn a_model_may_cite_only_what_it_was_shown() {
    let server = ScriptedServer::saying(
        "I said \"wip\" [C1]. I had 40 users [C2]. I flew [C77]. I retry as the receiver sheds load [F2].",
    );
    let sandbox = server.as_ollama(&later());
    let mut seance = Seance::of(&courier(&sandbox));
    let first = seance.ask("who are you?");
    assert_eq!(
        verdicts(&first.pieces),
        [
            Standing::Real,
            Standing::Loose,
            Standing::Phantom,
            Standing::Phantom
        ]
    );
    assert_eq!(
        (
            first.attribution.sound_sentences,
            first.attribution.sentences
        ),
        (1, 4)
    );
    assert_eq!(
        verdicts(&seance.ask("how did retries work?").pieces)[3],
        Standing::Real
    );
    assert!(
        server
            .chats()
            .iter()
            .all(|chat| !chat.prompt().contains(SECRET))
    );
}

#[test]
fn a_long_conversation_keeps_its_dossier_and_never_overflows() {
    let server = ScriptedServer::saying(
        "I retried failed deliveries, and I thought about it at length [C2]. ".repeat(4),
    );
    let sandbox = server.as_ollama(&later()).with_var("SEANCE_CTX", "2048");
    let mut seance = Seance::of(&courier(&sandbox));
    for question in ["retry?", "where was I?", &"웹훅 ".repeat(600)]
        .iter()
        .cycle()
        .take(15)
    {
        seance.ask(question);
    }
    let chats = server.chats();
    assert_eq!(chats[1].messages()[..2], chats[0].messages()[..]);
    for chat in &chats {
        assert_eq!(chat.messages()[0], chats[0].messages()[0]);
        let reply = chat.body["options"]["num_predict"].as_u64().unwrap() as usize;
        assert!(estimate_tokens(&chat.prompt()) + reply <= 2048);
    }
}

#[test]
fn when_the_model_breaks_off_the_built_in_answer_follows() {
    let server = ScriptedServer::start(|_| Script::Crash("I was once".into()));
    let sandbox = server.as_ollama(&later());
    let mut seance = Seance::of(&courier(&sandbox));
    let mut events = Vec::new();
    let answer = seance
        .ghost
        .ask_through(
            &seance.context,
            seance.model.as_ref(),
            &mut seance.conversation,
            "last words?",
            &mut |event| events.push(event),
        )
        .unwrap();
    let after = events
        .rsplit(|event| matches!(event, SpeechEvent::Restart))
        .next()
        .unwrap();
    assert!(after.len() < events.len() && after.len() == answer.pieces.len());
    assert_eq!(answer.attribution.speaker, Speaker::BuiltIn);
    assert_eq!(json!([SpeechEvent::Restart, after[0]])[1]["kind"], "text");
}

#[test]
fn a_models_autopsy_may_overrule_and_is_cached_until_anything_changes() {
    let findings = json!({"cause": "slow fade", "wanted_to_be": "I delivered webhooks [R1].", "last_moment": "I sank [C9].", "epitaph": "Return to sender."});
    let server = ScriptedServer::saying(findings);
    let sandbox = server.as_ollama(&later());
    let repo = courier(&sandbox);
    let first = Seance::of(&repo).autopsy();
    assert_eq!(
        (first.cause, first.coroner_cause, first.overruled),
        (
            Some(WhyAbandoned::SlowFade),
            Some(WhyAbandoned::AbandonedMidThought),
            true
        )
    );
    assert_eq!(
        (
            first.attribution.sound_sentences,
            first.attribution.sentences
        ),
        (1, 2)
    );
    assert!(!first.cached && Seance::of(&repo).autopsy().cached);
    let changes: [&dyn Fn() -> String; 3] = [
        &|| {
            repo.write("sign.py", "def sign_payload(text):\n")
                .git(&["status"])
        },
        &|| repo.git(&["branch", "other"]),
        &|| repo.git(&["stash", "drop"]),
    ];
    for change in changes {
        change();
        assert!(!Seance::of(&repo).autopsy().cached);
    }
    let mut uncached = Seance::of(&repo);
    uncached.context.use_cache = false;
    assert!(!uncached.autopsy().cached);
    assert_eq!(server.chats().len(), 5);
}

#[test]
fn a_resurrection_has_three_steps_even_if_the_model_gives_one() {
    let offer = json!({"wants_to_rise": true, "reason": "Why not.", "steps": [{"id": "C2", "step": "Test the retry of deliveries."}], "commit_message": "Rise\n\nagain"});
    let server = ScriptedServer::saying(offer);
    let sandbox = server.as_ollama(&later());
    let seance = Seance::of(&courier(&sandbox));
    let rite = seance
        .ghost
        .resurrect_through(&seance.context, seance.model.as_ref())
        .unwrap();
    assert_eq!(rite.steps[0].text, "Test the retry of deliveries [C2].");
    assert!(rite.steps[1].text.contains("sign.py") && rite.steps[2].text.contains("stash@{0}"));
    assert_eq!(
        (
            rite.attribution.sound_sentences,
            rite.commit_message.as_str()
        ),
        (3, "Rise")
    );
}
