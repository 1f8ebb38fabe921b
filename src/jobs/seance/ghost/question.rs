//! What a question is after: something that the record answers, or a subject to search for.
//!
//! `grammar` finds the words that name something. Cues, in any order, vote for an intent, which
//! stands if no name is left over. A question with neither is about the whole project.

use crate::evidence::grammar::{self, AskedWord, WordRole, listed_at};
use crate::evidence::words::{is_cjk, terms, tokens};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Intent {
    WhereWasI,
    OnlyHere,
    Uncommitted,
    Stashes,
    Branches,
    Todos,
    Death,
    Birth,
    Size,
    LastWords,
    Release,
    Purpose,
    Usage,
    Authors,
    BuiltOn,
    Successor,
    Greeting,
    /// What a commit changed.
    Changes,
    /// More of whatever was asked last.
    More,
}

/// Each intent, the question words that it goes with (`-` for none, empty for all), whether a
/// subject may narrow it, and its cues. Among equals the first wins.
#[rustfmt::skip]
const INTENTS: &[(Intent, &str, bool, &str)] = &[
    (Intent::OnlyHere, "", false, "push unpushed backup backed_up remote safe safely lose lost risk disk machine computer laptop only_here only_locally local i_delete 디스크 여기에만 지워도 只在 nur_auf"),
    (Intent::Uncommitted, "", false, "uncommitted not_committed never_committed not_commit dirty untracked unsaved unstaged staged holding 커밋안 커밋하지"),
    (Intent::Stashes, "", false, "stash"),
    (Intent::Branches, "", false, "branch unmerged merged"),
    (Intent::WhereWasI, "what where -", true, "where_was_i where_were_we where_am_i where_did_i_stop where_did_i_get left_off leave_off middle i_doing we_doing you_doing working_on up_to catch_me 어디까지 뭐하고 하던 做到哪 wo_war"),
    (Intent::WhereWasI, "what where -", false, "status state recap progress"),
    (Intent::Todos, "what where how -", true, "todo to_do fixme unfinished undone not_done half_done not_finished never_finished incomplete left loose_ends to_fix meant_to_fix meant_to_do remains should_i next 남은 할일 还剩 待办"),
    (Intent::Todos, "what where how -", false, "todo todo_list to_do to_do_list finish complete left missing plan roadmap regret known_bugs open_bugs bugs_left broken pending outstanding business"),
    (Intent::Successor, "who what -", false, "successor replace replacement survived succeeded instead alternative people after 후속"),
    (Intent::Size, "how -", false, "many_commits many_files many_lines many_authors many_people big large size"),
    (Intent::Release, "what when -", false, "version release tag publish last_version latest_version last_release latest_release"),
    (Intent::LastWords, "what when who -", false, "last latest final newest recent recently lately words commit 마지막 유언 遗言 letzten worte"),
    (Intent::LastWords, "when", false, "touch"),
    (Intent::Death, "", false, "die died dying dead death alive maintained unmaintained abandon kill give_up gave_up stop quit stall end fail happen went_wrong drop leave coroner omen cause 죽 멈췄 그만 사인이 死 gestorben"),
    (Intent::Birth, "when how what -", false, "born birth birthday age old lifespan long first_commit first_words initial_commit 태어 出生 geboren"),
    (Intent::Usage, "how", true, "run running install start build compile launch boot set_up setup test deploy release publish serve locally 실행"),
    (Intent::Usage, "what -", false, "run install usage setup build command instructions prerequisites getting_started 실행"),
    (Intent::BuiltOn, "what", true, "use depend rely dependency deps lib library package gem framework programming language tech technology stack built_on built_with based_on made_of made_with written_in 언어"),
    (Intent::BuiltOn, "what how -", false, "need need_to_run require requirements depend dependency deps library framework language tech stack 언어"),
    (Intent::Authors, "", false, "author contribute contributor creator maintainer owner people patches 누가 만들 작성 谁写 wer"),
    (Intent::Changes, "what where -", false, "change touch modify file diff commit"),
    (Intent::Purpose, "", false, "purpose goal idea point aim dream meant supposed solve sum summary summarize overview gist elevator pitch sentence nutshell describe yourself readme who_are_you does_it_work does_this_work 뭐가되 무엇이되 누구 프로젝트 谁 wer_bist"),
    (Intent::Greeting, "", false, "hi hello hey boo help anybody_there anyone_there are_you_there can_i_ask can_you_do how_are_you 안녕 你好 hallo"),
    (Intent::More, "what how -", false, "more go_on continue what_else anything_else and_then how_so 더 계속"),
];

/// Each question word, with the others that stand for it.
const ASKING: [&str; 6] = [
    "why reason how_come 왜 warum 为什么",
    "when how_long_ago what_year what_date 언제 wann 什么时候",
    "who whose 누가 wer",
    "where 어디 哪里",
    "how",
    "what whats which wtf",
];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Question {
    pub text: String,
    pub intent: Option<Intent>,
    /// What it may have meant instead, should its subject be unknown.
    pub second_guess: Option<Intent>,
    /// The intent is only what its question word would ask of the whole project.
    pub is_vague: bool,
    /// Beside an intent it narrows that: "where was I with the login?".
    pub subject: Vec<NounPhrase>,
    /// They help to rank, and need not be in the record.
    pub verbs: Vec<String>,
    pub aspect: Aspect,
    /// Whether it asks how the subject went (true) or came (false).
    pub asks_of_removal: Option<bool>,
    /// "Did I ever…?", where the verb is what is in doubt.
    pub is_yes_or_no: bool,
    /// "How do I…?", which the README answers better than the code.
    pub is_how_to: bool,
    /// "Why did I…?" is about a change, and "why is it…?" about how things stand.
    pub is_past: bool,
    /// How it leans on the question before.
    pub link: Option<BackLink>,
    /// The place in the history of the commit that "that" means.
    pub commit: Option<usize>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct NounPhrase {
    pub words: Vec<String>,
    /// The "in" of "sign in".
    pub particle: Option<String>,
    /// What was moved "from".
    pub is_former: bool,
    /// What was passed over, and so need not be in the record: "why select rather than epoll?".
    pub is_rival: bool,
    /// The question has no noun, so its verb stands for one: "why doesn't it compile?".
    pub is_verb: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum BackLink {
    /// "That" is whatever was last told of.
    That,
    /// "It" is the last subject if there was one, and otherwise the project.
    It,
    /// "And redis?" asks the same of another subject.
    Likewise,
}

/// What is wanted of a subject.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Aspect {
    /// What it is and how it works, which code and comments tell best.
    #[default]
    How,
    Where,
    Why,
    /// When it came or went, and by whose hand.
    When,
    Latest,
}

/// The places of the words that are cues. In CJK, where words run together, a part is enough.
fn cued(cues: &str, words: &[AskedWord]) -> Vec<usize> {
    let unspaced = || cues.split(' ').filter(|cue| cue.starts_with(is_cjk));
    let length = |at: usize| {
        let pair = String::from_iter(words[at..].iter().take(2).map(|word| word.lower.as_str()));
        match unspaced().find(|cue| words[at].lower.contains(cue) || pair.starts_with(cue)) {
            Some(cue) => 1 + usize::from(!words[at].lower.contains(cue)),
            None => listed_at(cues, &words[at..]),
        }
    };
    (0..words.len())
        .flat_map(|at| at..at + length(at))
        .collect()
}

impl Question {
    pub fn read(text: &str, own_name: &str) -> Self {
        let mut words = grammar::parse(text, own_name);
        let place = |list: &str| {
            let is_unspaced = list
                .split(' ')
                .any(|it| it.starts_with(is_cjk) && text.contains(it));
            cued(list, &words)
                .first()
                .copied()
                .or(is_unspaced.then_some(0))
        };
        let asking = ASKING.iter().filter_map(|list| Some((place(list)?, *list)));
        let asking = match place("the_reason made_me made_us") {
            Some(_) => ASKING[0],
            None => asking.min_by_key(|it| it.0).map_or("-", |it| it.1),
        };
        let asks = asking.split(' ').next().unwrap_or_default();
        let explained = cued(asking, &words);
        make_filler(&mut words, &explained);
        let (vote, second_guess) = (vote(&words, asks), second_guess(&words, asks));
        make_filler(&mut words, vote.as_ref().map_or(&[][..], |it| &it.1[..]));

        let has = |list: &str| !cued(list, &words).is_empty();
        let those = |role| words.iter().filter(move |word| word.role == role);
        let (mut subject, mut verbs) = (phrases(&words), Vec::new());
        let is_how_to = asks == "how" && has("do_i can_i would_i should_i do_you do_we how_to");
        if vote.is_none() || !subject.is_empty() {
            verbs.extend(those(WordRole::Verb).map(|word| word.text.clone()));
        }
        if is_how_to && !subject.is_empty() {
            let actions = those(WordRole::Adding).chain(those(WordRole::Removing));
            verbs.extend(actions.map(|word| word.text.clone()));
        }
        let went = those(WordRole::Removing).next().is_some();
        let came = those(WordRole::Adding).next().is_some()
            || (asks == "when" && has("first start begin began"));
        if subject.is_empty() && !verbs.is_empty() {
            subject.push(NounPhrase {
                words: std::mem::take(&mut verbs),
                is_verb: true,
                ..NounPhrase::default()
            });
        }
        let of_the_project = match asks {
            _ if !subject.is_empty() => None,
            "why" | "when" | "-" if went => Some(Intent::Death),
            "what" | "why" => Some(Intent::Purpose),
            "when" => Some(Intent::Birth),
            "who" => Some(Intent::Authors),
            "where" => Some(Intent::WhereWasI),
            "how" => Some(Intent::Usage),
            _ => has("this it project").then_some(Intent::Purpose),
        };
        Self {
            text: text.to_owned(),
            is_vague: vote.is_none(),
            intent: vote.map(|it| it.0).or(of_the_project),
            aspect: match asks {
                "why" => Aspect::Why,
                _ if has("last latest recent recently newest") => Aspect::Latest,
                "when" | "who" => Aspect::When,
                _ if asks == "where" || has("which_file what_file") => Aspect::Where,
                _ => Aspect::How,
            },
            asks_of_removal: ((went || came) && !is_how_to).then_some(went),
            is_past: has("did"),
            is_how_to,
            second_guess,
            is_yes_or_no: words
                .first()
                .is_some_and(|it| it.is("did do does was is have has can")),
            link: match () {
                _ if !subject.is_empty() => (listed_at("and what_about how_about", &words) > 0)
                    .then_some(BackLink::Likewise),
                _ if has("project repo repository") || has(&own_name.to_lowercase()) => None,
                _ if has("that those he she then this_commit this_change") => Some(BackLink::That),
                _ if has("it they them") => Some(BackLink::It),
                _ => (asks != "-" && tokens(text).count() <= 2).then_some(BackLink::That),
            },
            commit: None,
            subject,
            verbs,
        }
    }

    /// A search for the last of some words, with no question around it.
    pub fn of_last_word(words: &str) -> Self {
        let phrase = |word: &str| NounPhrase {
            words: vec![word.to_owned()],
            ..NounPhrase::default()
        };
        Self {
            subject: words.split_whitespace().rev().take(1).map(phrase).collect(),
            ..Self::default()
        }
    }

    pub fn nouns(&self) -> impl Iterator<Item = &str> {
        let phrases = self.subject.iter();
        phrases.flat_map(|phrase| phrase.words.iter().map(String::as_str))
    }

    pub fn topic(&self) -> String {
        Vec::from_iter(self.nouns()).join(" ")
    }
}

fn make_filler(words: &mut [AskedWord], places: &[usize]) {
    for &at in places {
        if matches!(words[at].role, WordRole::Noun | WordRole::Verb) {
            words[at].role = WordRole::Filler;
        }
    }
}

/// The intent that explains most of a question, and the places of its cues.
fn vote(words: &[AskedWord], asks: &str) -> Option<(Intent, Vec<usize>)> {
    let is = |at: usize, role| words.get(at).is_some_and(|word| word.role == role);
    let votes = INTENTS
        .iter()
        .filter_map(|&(intent, asked, narrows, cues)| {
            let hits = cued(cues, words);
            let is_left = |at: usize, role| is(at, role) && !hits.contains(&at);
            let any_left = |role| (0..words.len()).any(|at| is_left(at, role));
            // The "stack" of "TCP stack" is part of a name, and "how is a stash applied?" is about code.
            let is_in_a_name = hits.iter().any(|&at| {
                let is_beside = |at| is_left(at, WordRole::Noun);
                is(at, WordRole::Noun) && (is_beside(at + 1) || is_beside(at.wrapping_sub(1)))
            });
            let is_of_code = ["how", "why"].contains(&asks) && any_left(WordRole::Verb);
            // So are the "tags" of "when did I add tags?" and of "how do tags work?".
            let is_of_a_feature = hits.iter().any(|&at| is(at, WordRole::Noun))
                && ![Intent::Stashes, Intent::Branches].contains(&intent)
                && match asks {
                    "when" | "why" | "who" => {
                        any_left(WordRole::Adding) || any_left(WordRole::Removing)
                    }
                    "how" => {
                        intent != Intent::Usage && words.last().is_some_and(|it| it.is("work"))
                    }
                    _ => false,
                };
            let has_subject = any_left(WordRole::Noun);
            let fits = (asked.is_empty() || asked.split(' ').any(|it| it == asks))
                && (narrows || !has_subject)
                && !(hits.is_empty() || is_in_a_name || is_of_code || is_of_a_feature);
            // "Commit" alone does not make a question one about the last commit.
            let is_weak = match intent {
                Intent::LastWords => hits.iter().all(|&at| terms(&words[at].lower) == ["commit"]),
                // "What else did that change?" is a question of its own.
                Intent::More => words.iter().any(|it| it.is("did that")),
                _ => false,
            };
            (fits && !is_weak).then_some(((!has_subject, hits.len()), intent, hits))
        });
    let best = votes.min_by_key(|it| std::cmp::Reverse(it.0));
    best.map(|(_, intent, hits)| (intent, hits))
}

/// The vote, were there no nouns: "who are the star contributors?".
fn second_guess(words: &[AskedWord], asks: &str) -> Option<Intent> {
    use Intent::{Authors, BuiltOn, OnlyHere, Purpose, Size, Todos};
    let mut words = words.to_vec();
    for word in words.iter_mut().filter(|it| it.role == WordRole::Noun) {
        word.role = WordRole::Filler;
    }
    let intent = vote(&words, asks)
        .filter(|_| !["why", "when"].contains(&asks))?
        .0;
    [Authors, BuiltOn, OnlyHere, Purpose, Size, Todos]
        .contains(&intent)
        .then_some(intent)
}

/// Each run of nouns.
fn phrases(words: &[AskedWord]) -> Vec<NounPhrase> {
    let (mut phrases, mut at) = (Vec::new(), 0);
    for run in words.chunk_by(|one, next| one.role == next.role) {
        let (before, after) = (&words[..at], &words[at + run.len()..]);
        at += run.len();
        if run[0].role == WordRole::Noun {
            let has_object = after
                .get(1)
                .is_some_and(|it| it.role == WordRole::Noun || it.is("the a my it this"));
            let particle = after.first().filter(|it| it.is("in out up") && !has_object);
            phrases.push(NounPhrase {
                words: run.iter().map(|word| word.text.clone()).collect(),
                is_verb: false,
                is_rival: before.iter().rev().take(2).any(|it| it.is("instead than")),
                particle: particle.map(|it| it.lower.clone()),
                is_former: before.iter().rev().take(2).any(|it| it.is("from instead")),
            });
        }
    }
    phrases
}

#[cfg(test)]
mod tests {
    use super::Intent::*;
    use super::*;

    #[test]
    fn a_question_finds_its_intent_and_its_subject() {
        #[rustfmt::skip]
        let cases = [
            (Some(WhereWasI), "", "Where was I?|what were we working on|Where did I leave off?|어디까지 했지?"),
            (Some(OnlyHere), "", "What exists only on this disk?|anything unpushed?|can I delete you?|is it safe to delete?"),
            (Some(Death), "", "why did you die?|What killed you?|why did I abandon this project?|why was it deprecated?|when did development stop?|왜 죽었어?|你为什么死了"),
            (Some(Purpose), "", "what were you meant to be?|who are you|What's this project about?|what is courier|what does this library do|你是谁"),
            (Some(Authors), "", "who wrote you?|Who are your authors?"),
            (Some(Todos), "", "what's left to do?|any TODOs?|what should I do next?|any regrets?|what's not done yet"),
            (Some(Stashes), "", "what is in the stash?"),
            (Some(Birth), "", "when were you born?|how long did you live?"),
            (Some(LastWords), "", "what were your last words?|when did I last work on this?|how long ago did I touch it"),
            (Some(BuiltOn), "", "which libraries does it pull in?|what's the stack"),
            (Some(WhereWasI), "login page", "where was I with the login page?"),
            (None, "parser", "who wrote the parser?|why did the parser die?|why did I bin the parser"),
            (None, "tags", "when did I add tags?|how do tags work?"),
            (None, "stash", "how is a stash applied?"),
            (None, "TCP stack", "what's the TCP stack?"),
        ];
        for (intent, topic, questions) in cases {
            for question in questions.split('|') {
                let read = Question::read(question, "courier");
                assert_eq!((read.intent, &*read.topic()), (intent, topic), "{question}");
            }
        }
    }
}
