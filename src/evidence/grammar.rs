//! Which words of a question say what it is about.
//!
//! No list can hold every verb that people ask with, so a word's place decides: in "why did I
//! ditch postgres?", what follows "I" is a verb, and only "postgres" has to be in the record.

use regex::regex;

use super::words::{is_cjk, is_hangul, is_stop_word, number_value, terms, tokens};

/// Closed classes that the tokeniser's stop words lack.
const SMALL_WORDS: &str = "s t up out off away around back down over along ever never still yet \
    already really actually exactly even else many much few anything something everything nothing \
    anybody anyone somebody someone everyone whats wtf please yes ok okay thanks last latest \
    first final recent recently lately originally finally eventually instead like every without";
const DETERMINERS: &str = "the a an my our your its their any some every no";
const PRONOUNS: &str = "i we you they he she who anybody anyone somebody someone";
const AUXILIARIES: &str = "do does did is are was were has have had can could will would should";
const PARTICIPLES: &str = "left built written made done gone run kept known taken";
/// Verbs and nouns with which anything can be asked. After "the", such a verb is a name.
const LIGHT_VERBS: &str = "remember recall remind forget forgot tell explain describe show shown \
    list know known think mention say said give gave work handle implement write wrote written \
    happen use make made get got gotten look find put done deal go went come came take took \
    change touch live exist need support try want start begin began leave mean become became \
    decide keep kept see switch move migrate port rewrite rewrote convert bring brought set stop";
const LIGHT_NOUNS: &str = "ghost project repo repository app application program tool crate codebase \
    code logic thing stuff way part kind sort file support feature problem issue trouble deal \
    story time folder directory integration functionality good wrong far possible old new whole";
const COMING: &str = "add introduce create appear land arrive adopt";
const GOING: &str = "remove drop delete deprecate abandon replace kill revert disappear vanish \
    gone rid away give_up gave_up take_out took_out taken_out stop_using no_longer";
const KOREAN_LIGHT: &str =
    "어떻 어땠 뭐 무엇 무슨 어디 언제 누가 했 동작 작동 로직 기억 알려 설명 대해 있 너는 코드";
const CHINESE_LIGHT: &str =
    "为什么 怎么样 怎么 如何 什么 哪里 逻辑 工作 实现 记得 的 是 吗 呢 你 我";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WordRole {
    /// Grammar, or a word that any question could hold.
    Light,
    Noun,
    Verb,
    /// It says that something came, or that it went.
    Coming,
    Going,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AskedWord {
    /// As typed, so that `retryDelay` and `--on-error` stay whole.
    pub text: String,
    pub lower: String,
    pub role: WordRole,
    /// It was in quotes, so it is a name whatever it looks like.
    is_quoted: bool,
}

impl AskedWord {
    pub fn is(&self, list: &str) -> bool {
        !self.is_quoted && list.split(' ').any(|entry| entry == self.lower)
    }

    fn is_small(&self) -> bool {
        !self.is_quoted && (is_stop_word(&self.lower) || self.is(SMALL_WORDS))
    }
}

/// How many words at the start of `words` are an entry of `list`, in any of its forms. An entry of
/// several words is written `give_up`.
pub fn listed_at(list: &str, words: &[AskedWord]) -> usize {
    let stems = Vec::from_iter(words.iter().take(4).map(|word| terms(&word.lower)));
    let is_same = |(at, part): (usize, &str)| {
        words.get(at).is_some_and(|word| {
            let is_inflected = word.lower.get(..2) == part.get(..2)
                && word.lower.len() <= part.len() + 4
                && !stems[at].is_empty();
            !word.is_quoted && (word.lower == part || (is_inflected && stems[at] == terms(part)))
        })
    };
    let entries = list.split_whitespace().map(|entry| entry.split('_'));
    let matching = entries.filter(|parts| parts.clone().enumerate().all(is_same));
    matching.map(Iterator::count).max().unwrap_or(0)
}

/// The words of a question, each with its role. `own_name` is the project's, and says nothing.
pub fn parse(question: &str, own_name: &str) -> Vec<AskedWord> {
    let mut words = split(question);
    let verbs = verb_places(&words);
    // Bare keywords are all names.
    let is_sentence = words.iter().any(AskedWord::is_small);
    for at in 0..words.len() {
        let (word, rest) = (&words[at], &words[at..]);
        let is_named = at > 0
            && (words[at - 1].is(DETERMINERS) || words[at - 1].is("does about new old"))
            && !word.lower.ends_with("ed");
        let may_be_verb = is_sentence && (!is_named || verbs.contains(&at));
        // The "5" of "the last 5 commits", and "locally", but not "assembly".
        let is_count =
            at > 0 && words[at - 1].is("last first") && number_value(&word.lower).is_some();
        let is_manner =
            is_sentence && !is_named && regex!("[a-z]{2}(?:al|e|t|k)ly$").is_match(&word.lower);
        let is_korean_light = word.lower.starts_with(is_hangul)
            && (KOREAN_LIGHT.split(' ')).any(|light| word.lower.starts_with(light));
        words[at].role = match () {
            _ if may_be_verb && listed_at(GOING, rest) > 0 => WordRole::Going,
            _ if may_be_verb && listed_at(COMING, rest) > 0 => WordRole::Coming,
            _ if word.is_small() || is_korean_light || terms(&word.text).is_empty() => {
                WordRole::Light
            }
            _ if is_count || is_manner => WordRole::Light,
            _ if is_sentence && word.is(&own_name.to_lowercase()) => WordRole::Light,
            _ if is_sentence && listed_at(LIGHT_NOUNS, rest) > 0 => WordRole::Light,
            _ if may_be_verb && listed_at(LIGHT_VERBS, rest) > 0 => WordRole::Light,
            _ if verbs.contains(&at) => WordRole::Verb,
            _ => WordRole::Noun,
        };
    }
    words
}

fn split(question: &str) -> Vec<AskedWord> {
    let plain = question.replace('’', "'").replace(['“', '”', '`'], "\"");
    let plain = (CHINESE_LIGHT.split(' ')).fold(plain, |rest, light| rest.replace(light, " "));
    let mut words = Vec::new();
    for (part, text) in plain.split('"').enumerate() {
        let text = text.replace("n't", " not").replace('\'', " ");
        for piece in text.split_whitespace() {
            let piece = piece.trim_matches(|c: char| !c.is_alphanumeric());
            let pieces = match piece.contains(is_cjk) || piece.contains([',', '?']) {
                true => tokens(piece).collect(),
                false => Vec::from_iter(tokens(piece).next().map(|_| piece)),
            };
            words.extend(pieces.into_iter().map(|piece| AskedWord {
                text: piece.to_owned(),
                lower: piece.to_lowercase(),
                role: WordRole::Light,
                is_quoted: part % 2 == 1 && plain.matches('"').count() % 2 == 0,
            }));
        }
    }
    words
}

/// A verb follows its pronoun ("did I ever fix"), or else ends its subject ("did the login break").
fn verb_places(words: &[AskedWord]) -> Vec<usize> {
    let mut places = Vec::new();
    let past = |from: usize, skips: &dyn Fn(&AskedWord) -> bool| {
        from + words[from..].iter().take_while(|word| skips(word)).count()
    };
    let is_adverb = |word: &AskedWord| {
        word.is("not ever never still even just also last first ve d") || word.lower.ends_with("ly")
    };
    for (at, word) in words.iter().enumerate() {
        let next = past(at + 1, &is_adverb);
        let is_inverted = word.is(AUXILIARIES) && at <= 2;
        let has_pronoun = is_inverted && words.get(next).is_some_and(|it| it.is("it"));
        let is_active = word.is("do does did can could will would should");
        if word.is(PRONOUNS) || (word.is("to") && at > 0 && words[at - 1].is("how")) {
            places.push(next);
        } else if has_pronoun && is_active {
            places.push(past(next + 1, &is_adverb));
        } else if is_inverted {
            let start = past(next, &|it| it.is(DETERMINERS) || it.is("there this that"));
            let end = past(start, &|it| !it.is_small());
            let is_participle = |it: &AskedWord| it.lower.ends_with("ed") || it.is(PARTICIPLES);
            let follows_this = start > next && words[start - 1].is("this that");
            if (end > start + 1 || (end > start && follows_this))
                && (is_active || is_participle(&words[end - 1]))
            {
                places.push(end - 1);
            }
        }
    }
    places.retain(|&at| words.get(at).is_some_and(|word| !word.is_quoted));
    places
}

/// Whether some words, such as a commit's subject, tell of something being taken away.
pub fn tells_of_going(text: &str) -> bool {
    let words = split(text);
    (0..words.len()).any(|at| listed_at(GOING, &words[at..]) > 0)
}

/// The words of a question that are worth searching for.
pub fn topic_of(question: &str) -> String {
    let is_telling = |word: &AskedWord| match word.role {
        WordRole::Noun | WordRole::Verb => true,
        WordRole::Going => !word.is_small(),
        WordRole::Light | WordRole::Coming => false,
    };
    let words = parse(question, "").into_iter().filter(is_telling);
    Vec::from_iter(words.map(|word| word.text)).join(" ")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn a_words_place_tells_a_verb_from_a_name() {
        for (question, nouns, verbs) in [
            ("why did I jettison postgres?", "postgres", "jettison"),
            ("when did the login page explode?", "login page", "explode"),
            ("why doesn’t it compile", "", "compile"),
            ("how is a stash applied?", "stash", "applied"),
            ("how does the delete button work?", "delete button", ""),
            ("what's `use` for in courier?", "use", ""),
            ("when was --on-error added?", "on-error", ""),
            ("delete list", "delete list", ""),
            ("재시도 로직은 어떻게 동작했어?", "재시도", ""),
        ] {
            let words = parse(question, "Courier");
            let those = |role| {
                let words = words.iter().filter(|word| word.role == role);
                Vec::from_iter(words.map(|word| word.text.as_str())).join(" ")
            };
            let found = (those(WordRole::Noun), those(WordRole::Verb));
            assert_eq!(found, (nouns.into(), verbs.into()), "{question}");
        }
    }

    proptest! {
        #![proptest_config(seeded(128))]

        #[test]
        fn any_text_is_read(text in "(did |it |the |i |how to |this |not |\"|n't|\\PC){0,12}") {
            prop_assert!(parse(&text, "it").iter().all(|word| !word.text.is_empty()));
        }
    }
}
