//! What a question is after: one of the things that the record answers, or a topic to search for.

use std::sync::LazyLock;

use regex::Regex;

use crate::evidence::words::{is_hangul, is_stop_word, terms, tokens};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Intent {
    Whereabouts,
    OnlyHere,
    Uncommitted,
    Stashes,
    Branches,
    Todos,
    Death,
    Birth,
    Size,
    LastWords,
    Purpose,
    Usage,
    Authors,
    Languages,
    Successor,
    Greeting,
    /// More of whatever was asked last.
    More,
}

/// For each intent, phrases that settle it, and words that settle it only when the question has
/// no others: "any stashes?" is about the record, and "how is a stash applied?" is not.
/// `YOU` stands for the ways to name the project. The first match wins.
#[rustfmt::skip]
const INTENTS: &[(Intent, &str, &str)] = &[
    (Intent::OnlyHere,
        "only (on|in) (this|my|the) (disk|machine|computer|laptop|drive)|only (here|locally)|at risk|(safe|ok|okay) to (delete|remove) YOU|(i|we) (safely )?(delete|deleted|remove|removed) YOU$|backed up$|(i|we) lose$|be lost$|이 디스크|여기에만|지워도|只在|nur auf diese",
        "unpushed pushed push backup backed remote safe delete lose lost local disk risk"),
    (Intent::Death,
        "(why|how|when) (did|have|has) YOU (die|died|end|stop|stopped|fail|stall)|killed YOU|cause of (your |its )?death|time of death|happened to YOU$|(why|when) .*(abandon(ed)?|leave|quit|drop|give up on|stop working on) YOU$|YOU (get )?(abandoned|dead|alive)|why did (i|we) (stop|quit|give up)$|(왜|언제|어떻게) (죽|멈췄|그만)|사인이|为什么死|怎么死|gestorben",
        "die died death dead alive abandoned coroner omen"),
    (Intent::LastWords,
        "(last|final|dying) words|(last|latest|final|newest|most recent|recent) (commit|change)s?$|마지막 (말|커밋)|유언|遗言|letzten worte",
        ""),
    (Intent::Whereabouts,
        "where (was|were|am|are) (i|we)( at)?( (with|on|in) .*)?$|where did (i|we|you) (leave|stop|get to)|(left|leave) off|what (was|were) (i|we|you) (last )?(doing|working|up to|in the middle|trying)|last (thing|worked)|(do|did|work on|worked on|happened|change|changed) (last|recently|lately)$|catch me up|어디까지|뭐 ?하고 있|하던|做到哪|wo war ich",
        "status state summary recap"),
    (Intent::Todos,
        "left to (do|finish|build)|(is|was|s) (still )?(left|unfinished|missing|next)( (in|on|for|with) .*)?$|(should|do|shall) (i|we) (do|work on|start|fix)( next| first| now)?$|unfinished business|never (get to )?finish(ed)?$|leave (undone|unfinished)|남은|할 ?일|还剩|待办",
        "todo todos fixme fixmes unfinished undone regret plans planned remaining remains roadmap next left"),
    (Intent::Authors,
        "who (wrote|made|built|created|maintained|maintains|worked on|works on|started|owns|contributed to) YOU$|who (is|are|was|were) (your|the|its) (main )?(author|creator|maker|contributor|maintainer|parent)s?$|누가 .{0,4}(만들|작성|썼)|谁写|wer hat dich",
        "author contributor creator maintainer contributed"),
    (Intent::Languages, "(what|which) (programming )?languages? (are|were|is|was|did|do) YOU|YOU (written|made|built) (in|of|with)$|무슨 언어|어떤 언어", "language stack"),
    (Intent::Purpose,
        "YOU (meant|supposed|going|want|wanted|trying|hope) to (be|do|become)|^(so |and )?(who|what) (are|were|is|was|s) YOU( for| about| exactly)?$|what (do|did|does) YOU do$|how (do|did|does) YOU work$|why (were|was|did|do|does) (YOU (made|built|created|written|exist)|i (start|make|build|create|write) YOU)$|about yourself|(describe|introduce) yourself|(your|its) (purpose|goal|dream)|뭐가 되|무엇이 되|누구(야|니|세요)|(무슨|어떤) 프로젝트|你是谁|你是什么|wer bist du",
        "purpose goal idea point readme"),
    (Intent::Birth,
        "YOU (born|created|started|begun|begin|start)$|when did (i|we) (start|begin|create) YOU$|how old|how long (did|have|has) YOU|(first|initial) (commit|words)$|태어|什么时候出生|geboren",
        "born birth birthday age lifespan"),
    (Intent::Size, "how (many (commits|files|authors|people)( (do|did|does|are|were) .*)?|(big|large) (are|were|is|was) YOU)$", ""),
    (Intent::Usage, "how (do|can|did|should|to) (i |we )?(run|install|start|use|build|set up|launch) YOU$|get(ting)? started|실행 ?(방법|하)", "install usage"),
    (Intent::Successor, "(replaced|survived|succeeded|came after|comes after|after) YOU$|survived by|(leave|left) YOU for$|후속", "successor"),
    (Intent::Uncommitted, "(die|died) holding|(not|never|t) (been )?committed$|커밋 ?(안|하지)", "uncommitted dirty modified untracked unsaved unstaged staged diff holding"),
    (Intent::Stashes, "", "stash stashed"),
    (Intent::Branches, "(never|not|t) (get |been )?merged$", "branch unmerged merged"),
    (Intent::Greeting, "^(hi|hello|hey|boo|help|안녕|你好|hallo)[^ ]{0,3}( there| ghost)?$|(anybody|anyone|are you) (there|here)$|what can (i ask|you (do|tell))|how are you$", ""),
    (Intent::More, "^(and |so )?(tell me more|more|go on|what else|anything else|continue|why|how|how so|and then|더|계속)$", ""),
];

const YOU: &str = "(you|it|this|(this|the|my) (project|repo|repository|thing|app))";

/// How people ask, as opposed to what they ask about.
const FILLER: &str = "remember recall tell explain describe show list know think mention say please \
    ghost project repo repository work logic code thing stuff anything something everything handle \
    implement write wrote written happen use make made get got add exactly really actually ever \
    still like look find put done deal go went way part kind many much s t yes ok thanks \
    change file last live exist need support introduce";
/// The asker cannot know which of these the author wrote.
const REMOVALS: [&str; 4] = ["remove", "drop", "delete", "deprecate"];
const KOREAN_FILLER: &str =
    "어떻 어땠 뭐 무엇 무슨 어디 언제 누가 했 동작 작동 로직 기억 알려 설명 대해 있 너는 코드";
const CHINESE_FILLER: &str =
    "为什么 怎么样 怎么 如何 什么 哪里 逻辑 工作 实现 记得 的 是 吗 呢 你 我";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Question {
    pub text: String,
    pub intent: Option<Intent>,
    /// The words to search for. Beside an intent they narrow it: "where was I with the login?".
    pub topic: String,
    pub angle: Angle,
}

/// What is wanted of a topic.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Angle {
    /// What it is, where it is and how it works, which code and comments tell best.
    #[default]
    How,
    Why,
    /// When it began, or who began it.
    Origin,
}

impl Question {
    pub fn read(text: &str) -> Self {
        static PHRASES: LazyLock<Vec<Option<Regex>>> = LazyLock::new(|| {
            let compile =
                |phrases: &str| Regex::new(&phrases.replace("YOU", YOU)).expect("a constant");
            INTENTS
                .iter()
                .map(|(_, phrases, _)| (!phrases.is_empty()).then(|| compile(phrases)))
                .collect()
        });
        let words: Vec<String> = tokens(text).map(str::to_lowercase).collect();
        let plain = words.join(" ");
        let topic = topic_of(text);
        let by_phrase = PHRASES.iter().position(|phrases| {
            phrases
                .as_ref()
                .is_some_and(|phrases| phrases.is_match(&plain))
        });
        let asked = terms(&topic);
        let by_words = || {
            INTENTS.iter().position(|(_, _, words)| {
                let words = terms(words);
                !asked.is_empty()
                    && asked
                        .iter()
                        .all(|term| words.contains(term) || term == "do")
            })
        };
        let intent = by_phrase.or_else(by_words).map(|index| INTENTS[index].0);
        let topic = match intent {
            None => topic,
            Some(Intent::Whereabouts | Intent::Todos) => {
                let preposition = words
                    .iter()
                    .rposition(|word| ["with", "on", "in", "for"].contains(&word.as_str()));
                let rest = preposition.map(|at| topic_of(&words[at..].join(" ")));
                rest.filter(|rest| !rest.starts_with("middle") && rest != "next")
                    .unwrap_or_default()
            }
            Some(_) => String::new(),
        };
        let asks = |list: &str| {
            words
                .iter()
                .any(|word| list.split(' ').any(|entry| entry == word))
        };
        let angle = match (
            asks("why 왜 warum") || plain.contains("为什么"),
            asks("when who 언제 누가 wann wer"),
        ) {
            (true, _) => Angle::Why,
            (_, true) if !asks("happens happened") => Angle::Origin,
            _ => Angle::How,
        };
        Self {
            text: text.to_owned(),
            intent,
            topic,
            angle,
        }
    }
}

/// The topic itself, and then, if it is something's removal, that in each other word for it.
pub(super) fn wordings(topic: &str) -> Vec<String> {
    let is_removal = |word: &&str| REMOVALS.iter().any(|verb| terms(verb) == terms(word));
    let (verbs, subject): (Vec<&str>, Vec<&str>) = tokens(topic).partition(is_removal);
    let mut wordings = vec![topic.to_owned()];
    if let ([asked], [_, ..]) = (&verbs[..], &subject[..]) {
        let others = REMOVALS.iter().filter(|verb| terms(verb) != terms(asked));
        wordings.extend(others.map(|verb| format!("{} {verb}", subject.join(" "))));
    }
    wordings
}

/// The words of a question that say what it is about.
pub fn topic_of(question: &str) -> String {
    static FILLER_TERMS: LazyLock<Vec<String>> = LazyLock::new(|| terms(FILLER));
    let question = CHINESE_FILLER
        .split(' ')
        .fold(question.to_owned(), |rest, filler| {
            rest.replace(filler, " ")
        });
    let is_telling = |word: &&str| {
        let is_korean_filler = word.starts_with(is_hangul)
            && KOREAN_FILLER
                .split(' ')
                .any(|filler| word.starts_with(filler));
        let is_filler = terms(word)
            .first()
            .is_none_or(|term| FILLER_TERMS.contains(term));
        !is_korean_filler && !is_filler && !is_stop_word(&word.to_lowercase())
    };
    // "What does X mean?" is about X, but "the meaning of X" is about both.
    let question = question
        .trim_end_matches(['?', ' '])
        .trim_end_matches(" mean");
    tokens(question)
        .filter(is_telling)
        .collect::<Vec<_>>()
        .join(" ")
}

#[cfg(test)]
mod tests {
    use super::Intent::*;
    use super::*;

    #[test]
    fn questions_about_the_record_are_recognised_in_several_wordings() {
        for (intent, questions) in [
            (
                Whereabouts,
                "Where was I?|what were we working on|Where did I leave off?|어디까지 했지?",
            ),
            (
                OnlyHere,
                "What exists only on this disk?|anything unpushed?|can I delete you?|is it safe to delete?",
            ),
            (
                Death,
                "why did you die?|What killed you?|why did I abandon this project?|왜 죽었어?|你为什么死了",
            ),
            (
                Purpose,
                "what were you meant to be?|who are you|What's this project about?",
            ),
            (Authors, "who wrote you?|Who are your authors?"),
            (
                Todos,
                "what's left to do?|any TODOs?|what should I do next?|any regrets?",
            ),
            (Stashes, "what is in the stash?"),
            (Birth, "when were you born?|how long did you live?"),
            (LastWords, "what were your last words?"),
        ] {
            for question in questions.split('|') {
                let read = Question::read(question);
                assert_eq!(
                    (read.intent, read.topic.as_str()),
                    (Some(intent), ""),
                    "{question}"
                );
            }
        }
    }

    #[test]
    fn a_question_about_the_code_is_a_topic_even_if_it_sounds_like_another() {
        for (question, topic) in [
            ("how did the retry logic work?", "retry"),
            ("who wrote the parser?", "parser"),
            ("how is a stash applied?", "stash applied"),
            ("why did the worker die?", "worker die"),
            ("재시도 로직은 어떻게 동작했어?", "재시도"),
        ] {
            let read = Question::read(question);
            assert_eq!((read.intent, read.topic.as_str()), (None, topic));
        }
        assert_eq!(
            Question::read("where was I with the login page?").topic,
            "login page"
        );
    }
}
